"""As much of CVAT's REST API as the tests need, on loopback, with pages of two."""

import io
import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit
from xml.etree.ElementTree import Element, SubElement, tostring
from zipfile import ZipFile

from PIL import Image, ImageOps

TOKEN, USER, PASSWORD, SESSION = "t0ken.s3cret", "ana", "pa55-w0rd", "s3ss10n"
DATE = "2025-06-01T00:00:00Z"
PAGE = 2
SUMMARY = {"url": "", "count": 0, "completed": 0, "validation": 0}
LINKS = dict.fromkeys(("jobs", "labels", "issues", "tasks"), SUMMARY)
SHAPE_FIELDS = {
    "rectangle": ("box", ("xtl", "ytl", "xbr", "ybr")),
    "ellipse": ("ellipse", ("cx", "cy", "rx", "ry")),
}


@dataclass
class Task:
    labels: dict
    """Name to type. A label's id is 100 and its position."""
    files: dict = field(default_factory=dict)
    shapes: list = field(default_factory=list)
    tags: list = field(default_factory=list)
    deleted: list = field(default_factory=list)
    jobs: list | None = None
    """First frame, last frame, state, type and perhaps stage. By default one new job holds every frame."""
    project: int | None = None
    subset: str = ""
    mode: str = "annotation"

    def draw(self, frame, label, points=(), type="rectangle", rotation=0):
        """An ellipse's points are its centre and radii."""
        shape = {"frame": frame, "label_id": 100 + list(self.labels).index(label)}
        shape |= {"type": type, "points": points, "rotation": rotation}
        (self.tags if type == "tag" else self.shapes).append(shape)

    def drawn(self, frame, label):
        wanted = frame, 100 + list(self.labels).index(label)
        return [s for s in self.shapes + self.tags if (s["frame"], s["label_id"]) == wanted]

    def complete(self):
        self.jobs = [(0, len(self.files) - 1, "completed", "annotation")]

    def frame(self, number):
        """As CVAT does at "original" quality: a rotated photo is turned and encoded again."""
        data = list(self.files.values())[number]
        image = Image.open(io.BytesIO(data))
        if image.getexif().get(0x0112, 1) == 1:
            return data
        ImageOps.exif_transpose(image).save(turned := io.BytesIO(), "JPEG", quality=100)
        return turned.getvalue()

    def export(self):
        root, labels = Element("annotations"), list(self.labels)
        for number, name in enumerate(self.files):
            if number in self.deleted:
                continue
            image = SubElement(root, "image", id=str(number), name=name)
            with suppress(OSError):
                size = ImageOps.exif_transpose(Image.open(io.BytesIO(self.files[name]))).size
                image.attrib |= {"width": str(size[0]), "height": str(size[1])}
            for shape in (s for s in self.shapes + self.tags if s["frame"] == number):
                kind, points = shape.get("type", "tag"), list(map(str, shape.get("points", ())))
                kind, keys = SHAPE_FIELDS.get(kind, (kind, ()))
                pairs = ";".join(map(",".join, zip(points[::2], points[1::2], strict=True)))
                values = dict(zip(keys, points, strict=True)) if keys else {"points": pairs}
                values["rotation"] = str(shape.get("rotation", 0))
                SubElement(image, kind, values, label=labels[shape["label_id"] - 100])
        return zipped({"annotations.xml": tostring(root)})


def zipped(files):
    with ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.tasks, self.projects = {}, {}
        self.faults = {}
        """A pattern for "METHOD path" to the status and body to answer with."""
        self.requests = []
        self.work = "finished"
        """The status of every import and export."""
        self.awake = threading.Event()
        self.awake.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.awake.set()
        self.shutdown()
        self.server_close()

    def add(self, task):
        number = max(self.tasks, default=6) + 1
        self.tasks[number] = task
        return number


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def respond(self):
        address = urlsplit(self.path)
        self.query = dict(parse_qsl(address.query))
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.cookies = []
        line = f"{self.command} {address.path.removeprefix('/api/')}"
        self.server.requests.append((line, self.headers))
        self.server.awake.wait()
        faults = [reply for key, reply in self.server.faults.items() if re.fullmatch(key, line)]
        try:
            status, body = faults[0] if faults else self.route(line)
        except KeyError:
            status, body = 404, {"detail": "Not found."}
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        kind = "octet-stream" if isinstance(body, bytes) else "vnd.cvat+json"
        self.send_header("Content-Type", f"application/{kind}")
        self.send_header("Content-Length", str(len(data)))
        for cookie in self.cookies:
            self.send_header("Set-Cookie", cookie)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_CONNECT = respond

    def route(self, line):
        server = self.server
        if line == "GET server/about":
            about = dict.fromkeys(("name", "description", "logo_url", "subtitle"), "")
            return 200, about | {"version": "2.80.0"}
        if line == "POST auth/login":
            if json.loads(self.body) != {"username": USER, "password": PASSWORD}:
                return 400, {"non_field_errors": ["Unable to log in with provided credentials."]}
            self.cookies = [f"sessionid={SESSION}", "csrftoken=csrf"]
            return 200, {"key": "key"}
        by_token = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        if not by_token and SESSION not in self.headers.get("Cookie", ""):
            return 401, {"detail": "Invalid token."}
        match re.split("[ /]", line.rstrip("/")):
            case ["POST", "auth", "logout"]:
                return 200, {"detail": "Logged out."}
            case ["POST", "tasks"]:
                asked = json.loads(self.body)
                project = asked.get("project_id")
                own = {label["name"]: label["type"] for label in asked.get("labels", ())}
                task = Task(server.projects[project] if project else own, project=project)
                return 201, self.task_fields(server.add(task))
            case ["GET", "tasks"]:
                project = int(self.query["project_id"])
                numbers = [n for n, task in server.tasks.items() if task.project == project]
                return self.page(list(map(self.task_fields, numbers)))
            case ["GET", "projects", number] if int(number) in server.projects:
                return 200, LINKS | {"id": int(number), "organization": None}
            case ["GET", "labels"]:
                task, project = self.query.get("task_id"), self.query.get("project_id")
                labels = server.tasks[int(task)].labels if task else server.projects[int(project)]
                return self.page(
                    [
                        {"id": n, "name": name, "type": kind, "attributes": [], "sublabels": []}
                        for n, (name, kind) in enumerate(labels.items(), 100)
                    ]
                )
            case ["GET", "jobs"]:
                task = server.tasks[int(self.query["task_id"])]
                jobs = task.jobs or [(0, len(task.files) - 1, "new", "annotation")]
                keys = "start_frame", "stop_frame", "state", "type", "stage"
                jobs = [(*job, "annotation")[:5] for job in jobs]
                return self.page([LINKS | dict(zip(keys, job, strict=True)) for job in jobs])
            case ["GET", "requests", name]:
                request = {"id": name, "status": server.work, "message": "", "created_date": DATE}
                request["operation"] = {"type": "export", "target": "task"}
                return 200, request | {"result_url": f"{server.url}/api/{name.replace('-', '/')}"}
            case [method, "tasks", number, *rest]:
                return self.route_task(int(number), " ".join([method, *rest]))
        raise KeyError(line)

    def route_task(self, number, line):
        task = self.server.tasks[number]
        match line:
            case "GET":
                return 200, self.task_fields(number)
            case "DELETE":
                del self.server.tasks[number]
                return 204, b""
            case "POST data" if "Upload-Multiple" in self.headers:
                head = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
                for part in message_from_bytes(head + self.body, policy=policy.HTTP).iter_parts():
                    if name := part.get_filename():
                        task.files[name.rpartition("/")[2]] = part.get_payload(decode=True)
                # Any order but the upload's, so that frames must be found by name.
                task.files = dict(sorted(task.files.items(), reverse=True))
                return 200, {}
            case "POST data":
                return 202, {"rq_id": "create"}
            case "GET data meta":
                frames = [{"name": name, "related_files": 0} for name in task.files]
                meta = {"frames": frames, "deleted_frames": task.deleted}
                return 200, meta | {"chunks_updated_date": DATE}
            case "GET data" if self.query["quality"] == "original":
                if self.query["type"] == "frame":
                    return 200, task.frame(int(self.query["number"]))
                return 200, zipped({f"{n:06}.jpg": task.frame(n) for n in range(len(task.files))})
            case "PUT annotations" | "PATCH annotations":
                sent = json.loads(self.body)
                task.shapes, task.tags = sent["shapes"], sent["tags"]
                return 200, {}
            case "POST dataset export" if self.query["format"] == "CVAT for images 1.1":
                return 202, {"rq_id": f"tasks-{number}-dataset-download"}
            case "POST backup export":
                return 202, {"rq_id": f"tasks-{number}-backup-download"}
            case "GET dataset download":
                return 200, task.export()
            case "GET backup download":
                return 200, zipped({f"data/{name}": data for name, data in task.files.items()})
        raise KeyError(line)

    def task_fields(self, number):
        task = self.server.tasks[number]
        fields = LINKS | {"id": number, "name": "task", "organization": None, "dimension": "2d"}
        fields |= {"subset": task.subset, "updated_date": DATE, "target_storage": None}
        if task.files:
            fields |= {"mode": task.mode, "size": len(task.files), "data_chunk_size": 36}
            fields |= {"data_original_chunk_type": "imageset"}
        return fields

    def page(self, items):
        end = PAGE * int(self.query["page"])
        following = f"{self.server.url}{self.path}" if end < len(items) else None
        return 200, {"count": len(items), "next": following, "results": items[end - PAGE : end]}
