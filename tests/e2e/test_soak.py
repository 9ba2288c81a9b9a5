from benchmarks.soak import soak


def test_sigkill_loses_nothing_and_leaves_a_sound_archive(tmp_path):
    report = soak(tmp_path, kills=3, seed=1)
    assert report.faults == []
    assert report.held > 100 and min(report.files, report.exported) > 30
