import shutil

import pytest
from support import small_card

from trapcount import Counter, TrapcountError
from trapcount.detect.model import BUNDLED, JUDGE_FILE, read_settings

FORMAT_1 = """{
  "format_version": 1, "classes": ["insect"], "min_score": 0.41, "count_error": 0.1223,
  "uses_finder": true, "finder_kind": "map", "int8": true,
  "scaling": {"pixels": 1050000, "small_insect": %s, "longest_side": 128.0},
  "tiling": {"kind": "windows", "size": 1536, "overlap": 192, "padding": "black"},
  "merging": {"rule": "nms", "overlap": 0.45}, "left_out": [], "origin": {"network": "trapnet"}
}"""


@pytest.mark.parametrize(("band", "tiny"), [("[14.0, 30.0]", 14), ("null", None)])
def test_a_folder_of_format_1_counts_and_is_left_as_it_is(tmp_path, band, tiny):
    folder = shutil.copytree(BUNDLED / "fast", tmp_path / "old")
    (folder / "model.json").write_text(FORMAT_1 % band)
    assert Counter(folder).count_photo(small_card(12)).count == 12
    settings = read_settings(folder)
    assert (settings.scaling.tiny, settings.scaling.step, settings.judging) == (tiny, 4, None)
    assert (folder / "model.json").read_text() == FORMAT_1 % band


@pytest.mark.parametrize("content", [None, b"", b"no network", "finder.onnx"])
def test_a_missing_or_wrong_judge_is_refused_on_loading(tmp_path, content):
    folder = shutil.copytree(BUNDLED / "insect", tmp_path / "copy")
    (folder / JUDGE_FILE).unlink()
    if content is not None:
        wrong = content if isinstance(content, bytes) else (folder / content).read_bytes()
        (folder / JUDGE_FILE).write_bytes(wrong)
    with pytest.raises(TrapcountError, match=JUDGE_FILE):
        Counter(folder)
