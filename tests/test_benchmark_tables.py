"""The benchmark must draw fair batches, judge its bars rightly, and spare the rest of its page."""

import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "bench"))

import bars  # noqa: E402
import page  # noqa: E402
import plot  # noqa: E402
import tables  # noqa: E402
import texts  # noqa: E402


def timings(int8):
    """Without OpenVINO. The faster peer takes 6 ms."""
    ms = {"int8": int8, "default": 8, "tuned": 6, "optimum": 12, "fp32": 12, "skip": 6}
    return {setting: {"ms": ms} for setting in tables.SETTINGS}


RESULTS = {"a": timings(int8=1), "b": timings(int8=9)}


def test_bars_judge_the_geometric_mean_or_every_model():
    mean, each, arrival, *_ = tables.speed_rows(RESULTS)
    assert mean.values == pytest.approx({"a": 6, "b": 2 / 3})
    assert mean.mean == arrival.mean == pytest.approx(2)
    assert mean.met is True
    assert each.met is False


def test_a_missing_peer_has_no_rows_and_the_plot_says_so():
    assert "OpenVINO" not in bars.compose("two-threads", RESULTS, "")["two-threads"]
    picture = ElementTree.fromstring(plot.draw(RESULTS, "R&D <cpu>"))
    assert {"OpenVINO int8: not installed", "R&D <cpu>", "6.00", "0.67"} <= set(picture.itertext())


def test_batches_are_drawn_evenly_within_the_budget():
    lengths = list(range(100, 0, -1))
    drawn = texts.draw(lengths, 1, True, tokens=260)
    assert [lengths[i] for (i,) in drawn] == [11, 31, 51, 71, 91]
    # A budget too small for one batch gets the one with the median share of padding.
    assert texts.draw([9, 1, 5, 5, 6, 4], 2, False, tokens=1) == [[4, 5]]
    assert texts.draw([3, 2], 32, False, tokens=1000) == [[0, 1]]


def test_a_region_is_rewritten_and_nothing_else(tmp_path):
    path = tmp_path / "page.md"
    path.write_text("before\n<!-- bench: x -->\nold\n<!-- end: x -->\nafter\n")
    page.rewrite(path, "x", "new")
    with pytest.raises(SystemExit, match="must have <!-- bench: y -->"):
        page.rewrite(path, "y", "lost")
    assert path.read_text() == "before\n<!-- bench: x -->\nnew\n<!-- end: x -->\nafter\n"


def test_the_performance_page_has_every_region():
    for regions in bars.REGIONS.values():
        for region in regions:
            before, after = page.split(ROOT / "docs/performance.md", region)
            assert before.endswith(f"{region} -->")
            assert after.startswith(f"<!-- end: {region}")
