import json
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from PIL import Image
from support import DATA, bare_card, drawn_dataset, needs_photos, run, save

from trapcount.core.errors import LabelError
from trapcount.core.photos import Photo
from trapcount.labels.read import read_labels, write_labels
from trapcount.labels.split import with_splits

BOX = [10, 20, 50, 40]


def photo(path, orientation=1):
    """Stored as 200x100."""
    exif = Image.Exif()
    exif[274] = orientation
    return save(bare_card(200, 100), path, exif=exif)


def voc(path, boxes=(BOX,), size=(200, 100), name="fly"):
    items = "".join(
        f"<object><name>{name}</name><bndbox><xmin>{a}</xmin><ymin>{b}</ymin><xmax>{c}</xmax><ymax>{d}</ymax></bndbox></object>"
        for a, b, c, d in boxes
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    header = f"<filename>filename</filename><size><width>{size[0]}</width><height>{size[1]}</height></size>"
    path.write_text(f"<annotation>{header}{items}</annotation>", "utf-8")


def coco(
    path,
    *annotations,
    categories=({"id": 1, "name": "fly"},),
    images=({"id": 0, "file_name": "a.jpg"},),
):
    entries = [
        {"id": 5 + i, "image_id": 0, "category_id": 1, **entry}
        for i, entry in enumerate(annotations)
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        json.dumps({"images": images, "annotations": entries, "categories": categories})
    )


def only_boxes(folder):
    [one] = read_labels(folder).photos
    return one.labels.boxes.round(2).tolist()


@pytest.mark.parametrize(
    ("format_", "out"),
    [("coco", "x.json"), ("voc", "x"), ("yolo", "x"), ("cvat", "x"), ("cvat", "x.xml")],
)
def test_writing_and_reading_keeps_boxes_names_and_splits(tmp_path, format_, out):
    folder = drawn_dataset(tmp_path / "in", classes=("Linnaeus <b>&", "no"))
    before, _ = with_splits(read_labels(folder), {"valid": 0.3, "test": 0.2})
    write_labels(before, format_, tmp_path / "out" / out)
    after = read_labels(tmp_path / "out" / out)
    assert after.format == format_

    def content(dataset):
        photos = sorted(dataset.photos, key=lambda one: one.path.name)
        facts = [
            (p.path.read_bytes(), p.split, [dataset.classes[c] for c in p.labels.classes])
            for p in photos
        ]
        return facts, np.concatenate([p.labels.boxes for p in photos])

    assert content(after)[0] == content(before)[0]
    wanted = np.round(content(before)[1]) if format_ == "voc" else content(before)[1]
    np.testing.assert_allclose(content(after)[1], wanted, atol=0.02)


@pytest.mark.parametrize("format_", ["voc", "yolo", "cvat"])
def test_photos_of_one_name_and_turned_photos_survive_conversion(tmp_path, format_):
    for folder, orientation in (("north", 1), ("south", 6)):
        photo(tmp_path / "in" / folder / "a.jpg", orientation)
        voc(tmp_path / "in" / folder / "a.xml")
    write_labels(read_labels(tmp_path / "in"), format_, tmp_path / "out")
    boxes = sorted(p.labels.boxes.round().tolist() for p in read_labels(tmp_path / "out").photos)
    assert boxes == [[BOX], [[60, 10, 80, 50]]]
    with pytest.raises(LabelError, match="already holds files"):
        write_labels(read_labels(tmp_path / "in"), format_, tmp_path / "out")


@pytest.mark.parametrize("ids", [(0, 1), (1, 2), (7, 3)])
def test_coco_ids_do_not_matter_and_near_twin_names_are_pointed_out(tmp_path, ids):
    drawn_dataset(tmp_path, classes=("Linnaeus", "linnaeus"), ids=ids)
    assert read_labels(tmp_path).class_counts() == {"Linnaeus": 24, "linnaeus": 24}
    assert (
        "'Linnaeus' and 'linnaeus' are nearly the same" in run("labels", "check", tmp_path).stdout
    )


def test_roboflows_unused_parent_category_is_no_class(tmp_path):
    photo(tmp_path / "a.jpg")
    categories = [
        {"id": 0, "name": "pests", "supercategory": "none"},
        {"id": 1, "name": "fly", "supercategory": "pests"},
    ]
    coco(
        tmp_path / "a.json",
        {"bbox": [10, 20, 40, 20]},
        {"bbox": [0, 0, 9, 9], "iscrowd": 1},
        categories=categories,
    )
    dataset = read_labels(tmp_path)
    assert dataset.class_counts() == {"fly": 1}
    assert dataset.photos[0].ignored.tolist() == [[0, 0, 9, 9]]


@pytest.mark.parametrize("suffix", ["xml", "txt"])
def test_an_empty_label_file_is_background_and_a_missing_one_is_not(tmp_path, suffix):
    for name in ("empty", "missing"):
        photo(tmp_path / f"{name}.jpg")
    (tmp_path / f"empty.{suffix}").touch()
    dataset = read_labels(tmp_path)
    assert [(p.path.name, len(p.labels)) for p in dataset.photos] == [("empty.jpg", 0)]
    assert "missing.jpg: has no labels" in str(dataset.problems[-1])


@pytest.mark.parametrize(
    ("boxes", "size", "expected"),
    [
        ([BOX], (0, 0), BOX),
        ([[10.5, "20,25", 50, 40]], (200, 100), [10.5, 20.25, 50, 40]),
        ([[50, 40, 10, 20]], (200, 100), BOX),
        ([[180, -6, 210, 40]], (200, 100), [180, 0, 200, 40]),
        ([BOX, BOX], (200, 100), BOX),
        ([[20, 40, 100, 80]], (400, 200), BOX),
        ([[110, 20, 150, 40]], (67, 41), [110, 20, 150, 40]),
    ],
)
def test_what_has_a_plain_meaning_is_mended(tmp_path, boxes, size, expected):
    photo(tmp_path / "a.JPG")
    voc(tmp_path / "a.xml", boxes, size)
    assert only_boxes(tmp_path) == [expected]


@pytest.mark.parametrize(
    ("box", "size", "expected"),
    [
        (BOX, (200, 100), [60, 10, 80, 50]),
        (BOX, (100, 200), BOX),
        ([110, 20, 150, 40], (0, 0), [60, 110, 80, 150]),
        ([110, 20, 150, 40], (100, 200), [60, 110, 80, 150]),
        ([10, 120, 50, 140], (200, 100), [10, 120, 50, 140]),
    ],
)
def test_boxes_in_stored_pixels_are_turned_upright(tmp_path, box, size, expected):
    photo(tmp_path / "a.jpg", orientation=6)
    voc(tmp_path / "a.xml", [box], size)
    assert only_boxes(tmp_path) == [expected]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"bbox": []}, "has no box"),
        ({"bbox": [1, 2, "x", 4]}, "has no box"),
        ({"bbox": [5, 5, 0, 9]}, "has no area"),
        ({"bbox": [300, 5, 9, 9]}, "is outside the photo"),
        ({"bbox": [5, 5, 9, 9], "category_id": 4}, "has no class"),
    ],
)
def test_anything_else_is_an_error_that_names_file_and_box(tmp_path, entry, cause):
    photo(tmp_path / "a.jpg")
    coco(tmp_path / "labels.json", entry)
    with pytest.raises(LabelError, match=f"labels.json: annotation 5 of a.jpg {cause}"):
        read_labels(tmp_path)
    assert read_labels(tmp_path, skip_bad=True).photos == []


def test_a_broken_label_file_is_an_error_among_good_ones(tmp_path):
    for name in "ab":
        photo(tmp_path / f"{name}.jpg")
        voc(tmp_path / f"{name}.xml")
    (tmp_path / "b.xml").write_text("<annotation><object>")
    done = run("labels", "check", tmp_path)
    assert done.returncode == 1
    assert "b.xml: not valid XML" in done.stdout


def test_a_coco_outline_stands_in_for_an_empty_box(tmp_path):
    photo(tmp_path / "a.jpg")
    coco(tmp_path / "labels.json", {"bbox": [], "segmentation": [[10, 20, 50, 25, 30, 40]]})
    assert only_boxes(tmp_path) == [BOX]


def test_cocos_own_layout(tmp_path):
    for split in ("train", "val"):
        photo(tmp_path / f"{split}2017" / "a.jpg")
        coco(tmp_path / "annotations" / f"instances_{split}2017.json", {"bbox": [10, 20, 40, 20]})
    assert [(p.path.parent.name, p.split) for p in read_labels(tmp_path).photos] == [
        ("train2017", "train"),
        ("val2017", "valid"),
    ]


def test_pest24s_layout(tmp_path):
    (tmp_path / "ImageSets").mkdir()
    for number, split in enumerate(("train", "val", "test")):
        photo(tmp_path / "images" / f"000{number}.jpg")
        voc(tmp_path / "Annotations" / f"000{number}.xml", name=(10, 2, 1)[number])
        (tmp_path / "ImageSets" / f"{split}.txt").write_text(f"\ufeff000{number}\r\n\r\n", "utf-8")
    dataset = read_labels(tmp_path)
    assert (dataset.classes, [p.split for p in dataset.photos]) == (
        ("1", "2", "10"),
        ["train", "valid", "test"],
    )


@pytest.mark.parametrize(
    "row",
    [
        "1 0.15 0.3 0.2 0.2",
        "\ufeff1.0\t0,15\t0,3\t0,2\t0,2\r\n\r\n",
        "1,0.15,0.3,0.2,0.2",
        "1 .05 .2 .25 .25 .1 .4",
    ],
)
def test_yolo_with_roboflows_paths_and_a_download_script(tmp_path, row):
    for folder in ("first", "second"):
        photo(tmp_path / folder / "images" / "a.jpg")
        (tmp_path / folder / "labels").mkdir()
        (tmp_path / folder / "labels" / "a.txt").write_text(row, "utf-8")
    (tmp_path / "data.yaml").write_text(
        f"train: ../first/images\nval: C:\\data\\second\\images\nnames: [no, 007]\ndownload: touch {tmp_path}/ran"
    )
    dataset = read_labels(tmp_path)
    assert dataset.class_counts() == {"no": 0, "007": 2}
    assert [(p.split, p.labels.boxes.round().tolist()) for p in dataset.photos] == [
        ("train", [BOX]),
        ("valid", [BOX]),
    ]
    assert not (tmp_path / "ran").exists()


def test_cvat_shapes(tmp_path):
    photo(tmp_path / "images" / "a.jpg")
    (
        tmp_path / "annotations.xml"
    ).write_text("""<annotations><image id="0" name="a.jpg" width="200" height="100">
        <box label="fly" xtl="10" ytl="20" xbr="50" ybr="40" rotation="90"/>
        <ellipse label="fly" cx="100" cy="50" rx="20" ry="10"/>
        <polygon label="fly" points="10,20;50,25;30,40"/></image></annotations>""")
    assert only_boxes(tmp_path) == [[20, 10, 40, 50], [80, 40, 120, 60], BOX]


def test_turned_boxes_in_coco_and_voc(tmp_path):
    photo(tmp_path / "a.jpg")
    coco(tmp_path / "c.json", {"bbox": [10, 20, 40, 20], "attributes": {"rotation": 90.0}})
    assert only_boxes(tmp_path) == [[20, 10, 40, 50]]
    (tmp_path / "c.json").unlink()
    voc(tmp_path / "a.xml")
    turn = (
        "<attributes><attribute><name>rotation</name><value>90.0</value></attribute></attributes>"
    )
    shape = "<robndbox><cx>130</cx><cy>30</cy><w>40</w><h>20</h><angle>1.570796</angle></robndbox>"
    more = f"{turn}</object><object><name>fly</name>{shape}</object>"
    (tmp_path / "a.xml").write_text((tmp_path / "a.xml").read_text().replace("</object>", more))
    assert only_boxes(tmp_path) == [[20, 10, 40, 50], [120, 10, 140, 50]]


@pytest.mark.parametrize(
    ("points", "shape"),
    [(".1 .25 .2 .35", "kpt_shape: [2, 2]"), (".1 .25 2 .2 .35 1", ""), ("0 0 0", "")],
)
def test_key_points_are_no_polygon(tmp_path, points, shape):
    photo(tmp_path / "a.jpg")
    (tmp_path / "a.txt").write_text(f"0 0.15 0.3 0.2 0.2 {points}")
    (tmp_path / "data.yaml").write_text(f"names: [fly]\n{shape}")
    assert only_boxes(tmp_path) == [BOX]


def test_a_stated_size_of_zero_is_listed(tmp_path):
    photo(tmp_path / "a.jpg")
    voc(tmp_path / "a.xml", size=(0, 0))
    [problem] = read_labels(tmp_path).problems
    assert (problem.level, "0x0" in problem.message) == ("mended", True)


def test_voc_is_written_in_whole_pixels_with_no_box_lost(tmp_path):
    photo(tmp_path / "in" / "a.jpg")
    voc(tmp_path / "in" / "a.xml", [[10.4, 20.6, 50.2, 40], [0, 99.7, 0.3, 100]])
    write_labels(read_labels(tmp_path / "in"), "voc", tmp_path / "out")
    boxes = ElementTree.parse(tmp_path / "out" / "Annotations" / "a.xml").findall("*/bndbox")
    assert [[int(side.text) for side in box] for box in boxes] == [
        [10, 21, 50, 40],
        [0, 99, 1, 100],
    ]


@pytest.mark.parametrize(("photos", "splits"), [(1, [None]), (5, ["train"] * 4 + ["valid"])])
def test_yolo_is_written_with_both_splits_that_ultralytics_needs(tmp_path, photos, splits):
    out = tmp_path / "out"
    write_labels(read_labels(drawn_dataset(tmp_path / "in", photos)), "yolo", out)
    data = yaml.safe_load((out / "data.yaml").read_text())
    assert all((out / data[key]).exists() for key in ("train", "val"))
    assert sorted(photo.split for photo in read_labels(out).photos) == splits


@needs_photos
@pytest.mark.parametrize(
    ("name", "boxes", "valid"),
    [
        ("spohf", 12979, 31),
        ("stickypi", 688, 3),
        ("light-tray", 811, 19),
        ("olive-fly", 6551, 125),
        ("wageningen", 354, 0),
    ],
)
def test_real_sets_load_with_their_boxes_on_their_insects(name, boxes, valid):
    dataset = read_labels(DATA / name)
    assert (sum(dataset.class_counts().values()), len(dataset.part("valid"))) == (boxes, valid)
    for one in dataset.photos[:: max(1, len(dataset.photos) // 8)]:
        pixels = Photo(one.path).view(0.5)
        patches = [
            pixels[b:d, a:c].reshape(-1, 3) for a, b, c, d in (one.labels.boxes / 2).astype(int)
        ]
        assert not patches or np.median([np.ptp(patch, axis=0).max() for patch in patches]) > 40, (
            one.path
        )


def test_a_name_is_one_class_however_it_is_encoded(tmp_path):
    for number, name in enumerate(("grüne Fliege", "gru\u0308ne\u00a0Fliege", " grüne  Fliege\n")):
        photo(tmp_path / f"{number}.jpg")
        voc(tmp_path / f"{number}.xml", name=name)
    assert read_labels(tmp_path).with_classes(["Grüne fliege "]).class_counts() == {
        "grüne Fliege": 3
    }


@pytest.mark.parametrize("gone", ["north", "south"])
@pytest.mark.parametrize("format_", ["coco", "voc", "yolo"])
def test_a_deleted_photos_labels_do_not_go_to_its_namesake(tmp_path, format_, gone):
    kept = "south" if gone == "north" else "north"
    photo(tmp_path / "images" / kept / "a.jpg")
    for folder in ("north", "south"):
        if format_ == "voc":
            voc(tmp_path / "labels" / folder / "a.xml", [BOX] * (folder == kept))
        elif format_ == "yolo":
            (tmp_path / "labels" / folder).mkdir(parents=True)
            (tmp_path / "labels" / folder / "a.txt").write_text("0 .15 .3 .2 .2" * (folder == kept))
    if format_ == "coco":
        images = [{"id": name, "file_name": f"{name}/a.jpg"} for name in ("north", "south")]
        coco(tmp_path / "c.json", {"bbox": [10, 20, 40, 20], "image_id": kept}, images=images)
    assert only_boxes(tmp_path) == [BOX]


def test_a_cvat_projects_subsets_tell_photos_of_one_name_apart(tmp_path):
    images = ""
    for subset in ("Train", "Validation"):
        photo(tmp_path / "images" / subset / "a.jpg")
        box = f'<box label="{subset}" xtl="10" ytl="20" xbr="50" ybr="40"/>'
        images += f'<image name="a.jpg" subset="{subset}">{box}</image>'
    (tmp_path / "annotations.xml").write_text(f"<annotations>{images}</annotations>")
    dataset = read_labels(tmp_path)
    assert [
        (p.path.parent.name, p.split, dataset.classes[p.labels.classes[0]]) for p in dataset.photos
    ] == [("Train", "train", "Train"), ("Validation", "valid", "Validation")]


@pytest.mark.parametrize(
    ("suffix", "damage"), [("txt", "bytes"), ("txt", "link"), ("xml", "link"), ("json", "link")]
)
def test_an_unreadable_label_file_costs_only_its_photo(tmp_path, suffix, damage):
    for name in "ab":
        photo(tmp_path / f"{name}.jpg")
    if suffix == "json":
        coco(tmp_path / "a.json")
    else:
        (tmp_path / f"a.{suffix}").touch()
    if damage == "link":
        (tmp_path / f"b.{suffix}").symlink_to("gone")
    else:
        (tmp_path / f"b.{suffix}").write_bytes(b"\xff\xfe\x80")
    with pytest.raises(LabelError, match=f"b.{suffix}.*--skip-bad"):
        read_labels(tmp_path)
    assert [p.path.name for p in read_labels(tmp_path, skip_bad=True).photos] == ["a.jpg"]


@pytest.mark.parametrize("notes", [b"Cards of 2026", b"gr\xfcn"])
def test_notes_in_a_folder_named_labels_are_no_labels(tmp_path, notes):
    photo(tmp_path / "labels" / "a.jpg")
    (tmp_path / "labels" / "a.txt").write_text("0 .15 .3 .2 .2")
    (tmp_path / "labels" / "README.txt").write_bytes(notes)
    assert only_boxes(tmp_path / "labels") == [BOX]
    (tmp_path / "labels" / "b.txt").write_text("0 .15 .3 .2 .2")
    with pytest.raises(LabelError, match="the photo b is missing"):
        read_labels(tmp_path / "labels")


@pytest.mark.parametrize("name", ["a.json", "."])
def test_a_coco_file_is_read_from_within_its_folder(tmp_path, monkeypatch, name):
    photo(tmp_path / "images" / "a.jpg")
    coco(tmp_path / "annotations" / "a.json", {"bbox": [10, 20, 40, 20]})
    monkeypatch.chdir(tmp_path / "annotations" if name == "a.json" else tmp_path)
    assert only_boxes(name) == [BOX]


def test_split_lists_of_one_name_in_two_folders(tmp_path):
    for name, folder in (("a", "first"), ("b", "second")):
        photo(tmp_path / f"{name}.jpg")
        (tmp_path / f"{name}.txt").touch()
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "list.txt").write_text(f"../{name}.jpg")
    (tmp_path / "data.yaml").write_text("train: first/list.txt\nval: second/list.txt\nnames: [fly]")
    assert [p.split for p in read_labels(tmp_path).photos] == ["train", "valid"]
