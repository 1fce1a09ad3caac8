import csv
import json
from html.parser import HTMLParser

import pytest
import soundfile
from click.testing import CliRunner

from binaural_localization.bags.writer import BagWriter
from binaural_localization.cli.main import main
from binaural_localization.evaluation import runs
from binaural_localization.shipped import shipped_path
from testbed.recordings import EPOCH, LEAD_IN, RATE, talker


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "labelled").mkdir()
    for name, azimuth in [("left_30", 30), ("right_60", -60)]:
        soundfile.write(tmp_path / "labelled" / f"{name}.wav", talker(azimuth).samples, RATE)
    return tmp_path


def evaluate(*arguments, status=0):
    arguments = ["evaluate", "--model", "kemar", *map(str, arguments)]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def models(*arguments):
    return json.JSONDecoder().raw_decode(evaluate("--json", *arguments))[0]["models"]


def test_a_labelled_folder_and_a_constant_azimuth():
    (model,) = models("labelled")
    assert [one["median_error_deg"] for one in model["recordings"]] == pytest.approx([0, 0], abs=3)
    assert model["false_alarms"] is None
    (wrong,) = models("labelled/left_30.wav", "--azimuth", "-30")
    assert wrong["median_error_deg"] == pytest.approx(60, abs=3)


def test_a_pose_topic_and_a_spreadsheet_agree_where_the_head_moves(folder):
    bag = talker(20, 3, 30).write_bag(folder / "take.1")
    (from_topic,) = models(bag)
    assert from_topic["median_error_deg"] < 4
    assert from_topic["false_alarms"] == 0
    (folder / "take.1.truth.csv").write_text(
        "Start (s);End (s);Azimuth (°)\r\n0,6;3;20\r\n", "utf-8"
    )
    (from_table,) = models(bag)
    assert from_table["mean_error_deg"] == pytest.approx(from_topic["mean_error_deg"], abs=0.1)
    assert from_table["first_fix_s"] == from_topic["first_fix_s"]


def test_workers_give_the_same_figures_and_the_same_errors(folder, monkeypatch):
    arguments = ("labelled", "--model", shipped_path("models", "kemar.npz"))
    alone = models(*arguments, "--jobs", 1)
    monkeypatch.setattr(runs, "_WORTH_WORKERS", 0)
    assert models(*arguments, "--jobs", 2) == alone
    (folder / "labelled" / "left_45.wav").write_text("not audio")
    assert "left_45.wav is not audio" in evaluate(*arguments, "--jobs", 2, status=1)


def test_thresholds_set_the_exit_status():
    evaluate("labelled", "--max-median-error", 5, "--min-within-10", 80)
    output = evaluate("labelled", "--azimuth", 30, "--min-within-10", 80, status=3)
    assert "kemar misses --min-within-10 80" in output
    assert "nothing to measure" in evaluate("labelled", "--max-false-alarms", 1, status=3)
    assert "in percent" in evaluate("labelled", "--min-within-5", 0.9, status=2)


def test_missing_truth_lists_the_ways_to_give_it():
    assert "left_30.truth.csv" in evaluate("labelled/left_30.wav", status=1)
    assert "only one of" in evaluate("labelled", "--azimuth", 0, "--truth-topic", "/t", status=2)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.sources, self.texts = set(), [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def test_the_report_is_self_contained_and_names_stay_text(folder):
    name = "=1+1<script>$x&amp;.wav"
    (folder / "labelled" / "left_30.wav").rename(name)
    evaluate(name, "--azimuth", 30, "--report", "report.html", "--csv", "scores.csv")
    page = Page((folder / "report.html").read_text("utf-8"))
    assert name in page.texts
    assert "script" not in page.tags
    assert [source[:15] for source in page.sources] == ["data:image/png;"] * 4
    (row,) = csv.DictReader((folder / "scores.csv").read_text("utf-8-sig").splitlines())
    assert row["recording"] == f"'{name}"


def test_a_sound_that_the_truth_lists_as_another_is_no_false_alarm(folder):
    for name, topic in [("listed", "/other_sounds"), ("unlisted", "/unrelated")]:
        with BagWriter(folder / name) as bag:
            bag.audio(talker().samples, RATE, EPOCH)
            for time in (0.04 * number for number in range(51)):
                bag.truth(EPOCH + time, [])
                bag.truth(EPOCH + time, [0.5] * (time >= LEAD_IN), topic=topic)
    listed, unlisted = models("listed", "unlisted")[0]["recordings"]
    assert listed["false_alarms"] == 0 and unlisted["false_alarms"] > 0.4


def test_one_recording_on_two_cores_gives_the_same_figures_and_errors(folder, monkeypatch):
    scene = talker(20, 3, 30)
    with BagWriter(folder / "bag") as bag:
        for start in (0, 3, 7, -9):  # With a gap, and a clock that jumps back.
            scene.record(bag, EPOCH + start)
    alone = models("bag", "--jobs", 1)
    monkeypatch.setattr(runs, "_WORTH_HALVING", 0)
    assert models("bag", "--jobs", 2) == alone
    assert "Correct --neck-joint" in evaluate("bag", "--jobs", 2, "--neck-joint", "x", status=1)
