"""`format-1/` is a catalog as that format wrote it. Its files are never brought up to date."""

import json
import re
import shutil
from pathlib import Path

import pytest
import yaml

from kernel_builds import shipped
from opatlas.catalog.load import load_catalog
from opatlas.errors import OpatlasError
from opatlas.records.frameworks import ComparisonKey, FrameworkResult
from opatlas.records.measurement import CellKey, Measurement, Provenance, Status
from opatlas.records.saved import load_saved
from opatlas.unsupported import Obstacle, Unsupported
from opatlas.words.unsupported import reason
from scratch import run_opatlas, save

FORMAT_1 = Path(__file__).parent / "format-1"
OPS = ["elu", "relu"]
VERIFIED = Path("results/nvidia-h100-80gb-hbm3/elu.cuda_c.json")


def contents(root):
    return {path.relative_to(root): path.read_bytes() for path in root.glob("results/*/*")}


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(FORMAT_1, tmp_path / "catalog")


@pytest.mark.parametrize("op", OPS)
def test_format_1_entries_open_whole(op):
    entry = load_catalog(FORMAT_1).find(op)
    keys = yaml.safe_load(entry.path.read_text("utf-8"))
    for key in ("name", "title", "summary", "category", "formula", "etymology", "reference"):
        assert getattr(entry, key).strip() == keys[key].strip()
    for key in ("op_expr", "grad_expr"):
        assert getattr(entry, key).text.strip() == keys[key].strip()
    assert (list(entry.aliases), entry.dispatch_id) == (keys["aliases"], keys["dispatch_id"])
    assert entry.params == keys.get("params", {})
    assert [v.id for v in entry.variants] == [v["id"] for v in keys["variants"]]
    assert [s.title for s in entry.sources] == [s["title"] for s in keys["sources"]]
    assert [r.label for r in entry.plot.regions] == [r["label"] for r in keys["plot"]["regions"]]


@pytest.mark.parametrize("kind", ["measurements", "throughput"])
def test_format_1_results_open_whole(kind):
    files = [json.loads(content) for _, content in sorted(contents(FORMAT_1).items())]
    written = [record for file in files for record in file.get(kind, [])]
    opened = getattr(load_saved(FORMAT_1, OPS), kind)
    assert written
    for record in written:  # the one upgrade: each x of a backward kernel had a single dy
        if record.get("kernel") == "backward" and record.get("accuracy", {}).get("exhaustive"):
            record["accuracy"]["exhaustive"] = False
    assert [record.model_dump(mode="json", exclude_unset=True) for record in opened] == written


@pytest.mark.parametrize(
    "why",
    [
        Unsupported(Obstacle.REFERENCE_GRADIENT),
        Unsupported(Obstacle.REFERENCE_INPUT, "i8"),
        Unsupported(Obstacle.REFERENCE_OUTPUT, "i8", "float32"),
    ],
)
@pytest.mark.parametrize("with_fact", [True, False])
def test_why_a_cell_is_unsupported_is_known_from_its_sentence_alone(tmp_path, why, with_fact):
    record = Measurement(
        **CellKey("relu", "c", "i8", "forward")._asdict(),
        fingerprint="any",
        status=Status.UNSUPPORTED,
        reason=reason(why),
        unsupported=why if with_fact else None,
        provenance=Provenance(device="Cpu", device_kind="cpu", toolchain="cc", date="2026-01-01"),
    )
    save(tmp_path, [record])
    (loaded,) = load_saved(tmp_path, ["relu"]).measurements
    assert (loaded.unsupported, loaded.reason) == (why, record.reason)


def test_saving_one_record_again_changes_no_byte(copy):
    saved = load_saved(copy, OPS)
    assert len(save(copy, [saved.measurements[0], saved.measurements[-1], *saved.throughput])) == 4
    assert contents(copy) == contents(FORMAT_1)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"format": 1', b'"format": 2', r":1:1: saved results of format 2.*upgrade opatlas"),
        (b"[\n", b"[\n<<<<<<< HEAD\n", r":2:1: damaged saved results.*version control"),
        (b'"status":"measured"', b'"status":"fine"', r":2:1: damaged .*0\.status"),
        (b"H100", b"H\xff00", r":1:1: damaged saved results \(not UTF-8\)"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_and_never_overwritten(copy, old, new, message):
    records = load_saved(copy, ["elu"]).measurements
    damaged = (copy / VERIFIED).read_bytes().replace(old, new, 1)
    (copy / VERIFIED).write_bytes(damaged)
    with pytest.raises(OpatlasError, match=VERIFIED.name + message):
        load_saved(copy, OPS)
    with pytest.raises(OpatlasError, match=VERIFIED.name + message):
        save(copy, records)
    assert (copy / VERIFIED).read_bytes() == damaged


BENCH = Path("results/nvidia-h100-80gb-hbm3/elu.cuda_c.bench.json")


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        (VERIFIED, '"measurements"', '"measurments"', "did you mean 'measurements'"),
        (VERIFIED, '"measurements"', '"runs"', "holds the list 'measurements'.*but has 'runs'"),
        (VERIFIED, '"measurements"', '"precize": [], "measurements"', "did you mean 'precise'"),
        (VERIFIED, '"tier":"silver"', '"tier":"gold"', r"tier is gold, but [\d,]+ inputs differ"),
        (VERIFIED, '"tier":"silver"', '"tier":"mismatch"', "mismatch, but 0 inputs mismatch"),
        (VERIFIED, '"mismatching":0', '"mismatching":7', "but 7 inputs mismatch"),
        (VERIFIED, '"inputs":65536', '"inputs":6553', "not every value of"),
        (VERIFIED, '"op":"elu"', '"op":"relu"', "a record of relu, not of elu"),
        (BENCH, '"gb_per_s":', '"gb_per_s":0.13,"was":', "GB/s are not"),
    ],
)
def test_a_hand_edit_is_refused_by_name_and_by_check(copy, file, old, new, cause):
    text = (copy / file).read_text()
    assert old in text
    (copy / file).write_text(text.replace(old, new, 1))
    with pytest.raises(OpatlasError, match=rf"{file.name}:\d+:1: damaged .*{cause}"):
        load_saved(copy, OPS)
    status, out, _ = run_opatlas("check", "--catalog", str(copy))
    assert status == 1 and re.search(cause, out)


def test_a_list_of_a_later_opatlas_is_passed_over(copy):
    (copy / VERIFIED).with_suffix(".power.json").write_text('{"format": 1, "power": [{}]}')
    assert load_saved(copy, OPS) == load_saved(FORMAT_1, OPS)


@pytest.mark.parametrize("status", [Status.ERROR, Status.UNSUPPORTED, Status.COMPILED])
def test_a_run_that_measured_nothing_replaces_no_measurement(copy, status):
    before = load_saved(copy, ["elu"]).measurements
    own = before[0].model_dump(include={*CellKey._fields, "fingerprint", "provenance"})
    save(copy, [Measurement(**own, status=status, reason="MemoryError")])
    assert set(before) < set(load_saved(copy, ["elu"]).measurements)
    save(copy, before[:1])
    assert load_saved(copy, ["elu"]).measurements == before


def test_a_run_without_the_oracle_keeps_the_saved_exact_error(copy):
    graded = next(record for record in load_saved(copy, ["elu"]).measurements if record.accuracy)
    save(copy, [graded.model_copy(update={"accuracy": None})])
    assert contents(copy) == contents(FORMAT_1)


@pytest.mark.parametrize(
    ("status", "replaces"), [(Status.ERROR, False), (Status.UNSUPPORTED, True)]
)
def test_a_framework_may_stop_offering_an_op_but_an_error_replaces_nothing(copy, status, replaces):
    good = next(r for r in load_saved(shipped().root, ["relu"]).frameworks if r.tier)
    own = good.model_dump(include={*ComparisonKey._fields, "fingerprint", "provenance"})
    later = FrameworkResult(**own, status=status, reason="no", version="99")
    for record in (good, later):
        save(copy, [record])
    assert load_saved(copy, ["relu"]).frameworks == (later if replaces else good,)
