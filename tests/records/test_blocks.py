"""Channels that a file holds in blocks or segments, each with its own time."""

import io
import itertools

import numpy as np
import pytest
from records import sample_files as files
from records.sample_files import GAL, STEP, saved

from swaylab.base.errors import InputError
from swaylab.records.aligning import align, times_of
from swaylab.records.formats.blocks import DataBlock, by_block_times
from swaylab.records.reading import read


def only(record):
    (signal,) = record.signals.values()
    return signal


def mseed(blocks, rate=20.0):
    """From pairs of a start in seconds and counts."""
    from pymseed import MS3TraceList

    data = b""
    for start, counts in blocks:
        traces, moment = MS3TraceList(), 1_709_287_200 * 10**9 + round(start * 1e6) * 1000
        traces.add_data("FDSN:XX_STA__H_N_E", counts.astype(np.int32), "i", rate, starttime=moment)
        data += b"".join(traces.generate(max_record_length=512, format_version=2))
    return data


COUNTS = np.random.default_rng(0).integers(-100, 100, 2000)


@pytest.mark.parametrize("step", [0.05, 0.050015, 0.04999])
def test_the_true_step_comes_from_the_blocks_times(tmp_path, step):
    blocks = [(step * at, COUNTS[at : at + 100]) for at in range(0, 2000, 100)]
    signal = only(read(saved(tmp_path / "a.mseed", mseed(blocks))))
    assert (signal.dt, signal.times) == (step, None)
    assert np.array_equal(signal.values, COUNTS)


@pytest.mark.parametrize("seed", range(20))
def test_blocks_in_any_order_give_each_sample_once_at_its_time(seed):
    random = np.random.default_rng(seed)
    index = np.arange(20_000)
    wander = random.choice([0, 0.004]) * np.sin(index / 5000)
    true = 0.01 * (1 + random.uniform(-3e-4, 3e-4)) * index + wander
    edges = [*np.cumsum([0, *random.integers(100, 400, 48)]), len(index)]
    spans = list(itertools.pairwise(edges))
    spans += [(spans[at][0] + 30, spans[at][1] + 30) for at in random.integers(40, size=3)]
    blocks = [DataBlock(round(true[a], 4), 0.01, index[a:b]) for a, b in random.permutation(spans)]
    values, clock = by_block_times(blocks, 1e-4)
    times = clock.start + clock.dt * index if clock.times is None else clock.times
    assert np.array_equal(values, index)
    assert np.abs(times - true)[: edges[-2]].max() < 3e-4


def test_stamps_that_only_jitter_leave_the_stated_step():
    jitter = np.random.default_rng(1).uniform(-0.002, 0.002, 50)
    _, clock = by_block_times(
        [DataBlock(at + late, 0.01, np.zeros(100)) for at, late in enumerate(jitter)], 1e-4
    )
    assert (clock.dt, clock.times) == (0.01, None)


def test_an_overlap_must_agree(tmp_path):
    same = mseed([(0, COUNTS[:100]), (4, COUNTS[80:200])])
    assert np.array_equal(only(read(saved(tmp_path / "a.mseed", same))).values, COUNTS[:200])
    with pytest.raises(InputError, match=r"'XX\.STA\.HNE': has overlapping .* from 4 to 4\.95 s"):
        read(saved(tmp_path / "a.mseed", mseed([(0, COUNTS[:100]), (4, COUNTS[500:600])])))


def test_consecutive_mseed_files_are_one_channel(tmp_path):
    for part, at in enumerate((200, 0, 100)):
        saved(tmp_path / f"{part}.mseed", mseed([(0.05 * at, COUNTS[at : at + 100])]))
    assert np.array_equal(align(read(tmp_path))["XX.STA.HNE"].values, COUNTS[:300])


def tdms(*segments):
    """From a start in seconds or None, a step and samples for each segment."""
    from nptdms import ChannelObject, TdmsWriter

    buffer = io.BytesIO()
    with TdmsWriter(buffer) as writer:
        for start, step, values in segments:
            properties = {"wf_increment": step}
            if start is not None:
                since = np.timedelta64(round(start * 1e6), "us")
                properties["wf_start_time"] = np.datetime64("2024-03-01T10:00:00") + since
            notes = ChannelObject("Run", "notes", np.array(["a", "bc"]))
            writer.write_segment([notes, ChannelObject("Run", "roof", values, properties)])
    return buffer.getvalue()


@pytest.mark.parametrize("starts", [(0, 1, 2), (0, 0, 0), (0, None, None), (0, 1.012, 1.995)])
def test_tdms_segments_that_follow_on_are_even(tmp_path, starts):
    signal = only(read(saved(tmp_path / "a.tdms", tdms(*((start, STEP, GAL) for start in starts)))))
    assert (signal.dt, signal.times, signal.date) == (STEP, None, "2024-03-01T10:00:00")


def test_tdms_runs_an_hour_apart_need_a_window(tmp_path):
    record = read(saved(tmp_path / "a.tdms", tdms((0, STEP, GAL), (3600, STEP, -GAL))))
    with pytest.raises(InputError, match=r"gap in time from 0\.996 s to 3600 s"):
        align(record)
    later = only(align(record, (3600, 3601)))
    assert (later.dt, later.date) == (STEP, "2024-03-01T11:00:00")
    assert later.values == pytest.approx(-GAL)


def test_tdms_blocks_with_short_pauses_are_no_even_record(tmp_path):
    record = read(saved(tmp_path / "a.tdms", tdms(*((start, STEP, GAL[:125]) for start in range(4)))))
    with pytest.raises(InputError, match=r"gap in time from 0\.496 s to 1 s"):
        align(record)


@pytest.mark.parametrize("slow", [20, 500])
def test_a_changed_tdms_increment_holds_from_its_segment_on(tmp_path, slow):
    times = np.append(0.01 * np.arange(1000), 10 + 0.02 * np.arange(slow))
    values = np.sin(6 * times)
    record = read(saved(tmp_path / "a.tdms", tdms((0, 0.01, values[:1000]), (None, 0.02, values[1000:]))))
    assert times_of(only(record), "") == pytest.approx(times)
    aligned = align(record)
    assert only(aligned).values == pytest.approx(np.sin(6 * aligned.time), abs=1e-4)
    assert align(record, (10, 20)).dt == 0.02


def lvm(stamps, step=STEP, timed=False, restarting=True):
    text = f"LabVIEW Measurement\t\nX_Columns\t{'One' if timed else 'No'}\n***End_of_Header***\n"
    for index, stamp in enumerate(stamps):
        start = 0 if restarting else index * len(GAL) * step
        text += "Date\t{}\nTime\t{}\n".format(*stamp.split())
        text += f"X0\t{start:.16E}\nDelta_X\t{step:.6f}\n***End_of_Header***\nX_Value\troof\n"
        for at, value in enumerate(GAL):
            text += f"{start + at * step:.6f}" * timed + f"\t{value:.6f}\n"
    return text


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("rate", [100, 300, 1000, 1024, 2048, 2560, 3000, 5120, 10240, 1000 / 3, 51200 / 31])
def test_an_lvm_step_of_six_decimals(tmp_path, rate, timed):
    signal = only(read(saved(tmp_path / "a.lvm", lvm(["2024/03/01 10:00:00"], 1 / rate, timed))))
    assert signal.dt == pytest.approx(1 / rate, rel=1e-5 if timed else 1e-12)


@pytest.mark.parametrize("restarting", [False, True])
@pytest.mark.parametrize("timed", [False, True])
def test_lvm_segments_are_placed_by_their_dates(tmp_path, timed, restarting):
    def written(*stamps, step=STEP):
        return read(saved(tmp_path / "a.lvm", lvm(stamps, step, timed, restarting)))

    even = only(written("2024/03/01 23:59:59.5", "2024/03/02 00:00:00.51"))
    assert (even.dt, even.times, even.date) == (STEP, None, "2024-03-01T23:59:59.500")
    binary = only(written(*(f"2024/03/01 10:00:{250 * at / 1024:09.6f}" for at in range(4)), step=1 / 1024))
    assert (binary.dt, binary.times) == (1 / 1024, None)
    apart = written("2024/03/01 10:00:00", "2024/03/02 10:00:01")
    with pytest.raises(InputError, match=r"gap in time from 0\.996 s to 86401 s"):
        align(apart)
    assert only(align(apart, (86400, 86403))).values == pytest.approx(GAL)


def test_cosmos_channels_may_close_as_csmips_do(tmp_path):
    closing = "/&  ----------  End of data for channel  7  ----------"
    text = "".join(files.cosmos({49: number}) for number in (1, 2))
    record = read(saved(tmp_path / "a.V2c", text.replace("End-of-data for Chan 7 acceleration", closing)))
    assert list(record.signals) == ["chan1", "chan2"]
