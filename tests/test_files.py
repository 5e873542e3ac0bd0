from trapcount.core.files import replacing


def test_two_writers_in_one_process_do_not_share_a_draft(tmp_path):
    path = tmp_path / "counts.csv"
    with replacing(path) as outer:
        outer.write_text("last")
        with replacing(path) as inner:
            inner.write_text("first")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["last"]


def test_a_name_as_long_as_the_file_system_allows(tmp_path):
    path = tmp_path / f"{'a' * 251}.csv"
    with replacing(path) as draft:
        assert draft.suffix == ".csv"
        draft.write_text("whole")
    assert path.read_text() == "whole"
