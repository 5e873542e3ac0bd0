import shutil
import zipfile

import numpy as np
import pytest
from support import run, small_card

from trapcount import Counter, TrapcountError, pack
from trapcount.detect import packed
from trapcount.detect.model import BUNDLED, model_folder


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TRAPCOUNT_MODELS", str(tmp_path / "unpacked"))
    folder = shutil.copytree(BUNDLED / "fast", tmp_path / "my flies.v2")
    (folder / "training").mkdir()
    (folder / "training" / "job.json").write_text(str(tmp_path))
    (folder / "README.md").write_text("For Blütenthrips.", "utf-8")
    return folder


def test_a_packed_model_counts_as_its_folder_does_and_holds_nothing_else(folder, tmp_path):
    assert run("pack", folder, cwd=tmp_path).returncode == 0
    file = tmp_path / "my flies.v2.trapcount"
    with zipfile.ZipFile(file) as archive:
        contents = {name: archive.read(name) for name in archive.namelist()}
    assert set(contents) == {"README.md", "model.json", *(f.name for f in folder.glob("*.onnx"))}
    assert not any(str(tmp_path).encode() in content for content in contents.values())
    assert all(
        words in contents["README.md"].decode() for words in ("Counts: insect", "Blütenthrips")
    )
    found = [Counter(model).count_photo(small_card(6)).detections for model in (folder, file)]
    assert len(found[0]) == 6
    assert np.array_equal(found[0].boxes, found[1].boxes)
    assert pack(file, tmp_path / "again" / file.name).read_bytes() == file.read_bytes()
    with pytest.raises(TrapcountError, match="exists"):
        pack(folder, file)


def test_a_folder_zipped_by_hand_works_and_only_a_models_files_come_out(folder, tmp_path):
    file = shutil.make_archive(tmp_path / "by-hand", "zip", tmp_path, folder.name)
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("../../stray.txt", "")
    names = {path.name for path in model_folder(file).iterdir()}
    assert names == {path.name for path in folder.glob("*.*")}
    assert not list(tmp_path.rglob("stray.txt"))
    (model_folder(file) / "model.json").write_text("{")
    assert Counter(file).classes == ("insect",)


def test_a_bad_file_is_refused_with_its_cause(folder, tmp_path, monkeypatch):
    whole = pack(folder, tmp_path / "whole").read_bytes()
    other = shutil.make_archive(tmp_path / "other", "zip", folder / "training")
    flipped = whole[:50_000] + bytes([whole[50_000] ^ 1]) + whole[50_001:]
    for content in (b"", whole[:100_000], flipped):
        (tmp_path / "bad.trapcount").write_bytes(content)
        with pytest.raises(TrapcountError, match="cut short or damaged"):
            Counter(tmp_path / "bad.trapcount")
    with pytest.raises(TrapcountError, match="not a packed model"):
        Counter(other)
    monkeypatch.setattr(packed, "MOST_BYTES", 1000)
    with pytest.raises(TrapcountError, match="unpacks to more"):
        Counter(tmp_path / "whole.trapcount")


def test_only_a_model_packed_with_weights_can_be_trained_on_from(folder, tmp_path):
    pytest.importorskip("torch")
    from trapcount.train.start import chosen_recipe

    with pytest.raises(TrapcountError, match="--weights"):
        chosen_recipe(None, {"start": str(pack(folder, tmp_path / "small"))})
    start = str(pack(folder, tmp_path / "whole", weights=True))
    assert chosen_recipe(None, {"start": start})[1].network.size == "slim"
