"""One small file of every format, written from the format's description. All hold ACCELERATION at STEP."""

import io
import struct
import zipfile

import numpy as np

STEP = 0.004
GAL = np.round(100 * np.sin(0.37 * np.arange(250)) * np.hanning(250) + 7 * np.sin(0.9 * np.arange(250)), 3)
GAL -= np.round(GAL.mean(), 3)
ACCELERATION = GAL / 100
TIME = STEP * np.arange(len(GAL))
PEAK = abs(GAL).max()


def rows(values, form, across):
    texts = [format(value, form) for value in values]
    return "".join("".join(texts[at : at + across]) + "\n" for at in range(0, len(texts), across))


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def table():
    return "time (s),roof (gal)\n" + "".join(f"{t:.3f},{a:.3f}\n" for t, a in zip(TIME, GAL, strict=True))


def peer():
    header = f"PEER\nTest\nACCELERATION TIME SERIES IN UNITS OF G\nNPTS= {len(GAL)}, DT= .0040 SEC\n"
    return header + rows(GAL / 980.665, "15.7E", 5)


def csmip(values=GAL, announced=None, recorder=2, station=10, start=""):
    count = announced or len(values)
    text = (
        f"Corrected accelerogram   00000-TEST   Chan {recorder:2}:  90 Deg\n{start}\n"
        f"Chan {recorder:2}:  90 Deg  (Sta Chn: {station:2})  Location: Roof\n"
        f"{count} points of instrument- and baseline-corrected accel, veloc and displ data\n"
        f"Peak acceleration = {abs(values).max():9.3f}    cm/sec/sec\n"
    )
    others = np.resize(values, count)
    blocks = (("accel", "cm/sec2", values), ("veloc", "cm/sec", others / 10), ("displ", "cm", others / 100))
    for kind, unit, block in blocks:
        text += f" {count} points of {kind} data equally spaced at 0.004 sec, in {unit}. (8f10.5)\n"
        text += rows(block, "10.5f", 8)
    return text + f"/&  ----------  End of data for channel {recorder}  ----------\n"


def restate(header, values):
    for at, value in (values or {}).items():
        header[at] = value


def cosmos(stated_integers=None, stated_reals=None):
    integers, reals = np.full(100, -999), np.full(100, -999.0)
    integers[[0, 49]], reals[[61, 63]] = (2, 7), (1000 * STEP, PEAK)
    restate(integers, stated_integers)
    restate(reals, stated_reals)
    return (
        "Corrected acceleration    (Format v01.20 with 2 text lines)\nSta Chan   7: 90 Deg Location: Roof\n"
        f" 100 Integer-header values follow on  10 lines, Format= (10I8)\n{rows(integers, '8d', 10)}"
        f" 100 Real-header values follow on  17 lines, Format= (6F13.6)\n{rows(reals, '13.6f', 6)}"
        '   1 Comment line(s) follow, each starting with a "|":\n| none\n'
        f"     {len(GAL)} acceleration pts, approx 1 secs, units=cm/sec2(04),Format=(8F10.5)\n"
        f"{rows(GAL, '10.5f', 8)}End-of-data for Chan 7 acceleration\n"
    )


def smc(stated_integers=None, event="*", comment="none"):
    integers, reals = np.full(48, -32768), np.full(50, 1.7e38)
    integers[[8, 15, 16]], reals[[1, 29, 31]] = (3, 1, len(GAL)), (1 / STEP, GAL.max(), GAL.min())
    restate(integers, stated_integers)
    header = f"2 CORRECTED ACCELEROGRAM\n*\n*\n{event}\n" + "*\n" * 7 + rows(integers, "10d", 8)
    return header + rows(reals, "15.7E", 5) + f"| {comment}\n" + rows(GAL, "10.4f", 8)


def knet():
    header = {
        "Origin Time": "2020/01/02 03:04:00",
        **dict.fromkeys(["Lat.", "Long.", "Depth. (km)", "Mag.", "Station Code"], "1"),
        **dict.fromkeys(["Station Lat.", "Station Long.", "Station Height(m)"], "1"),
        "Record Time": "2020/01/02 03:04:20",
        "Sampling Freq(Hz)": "250Hz",
        "Duration Time(s)": "1",
        "Dir.": "E-W",
        "Scale Factor": "2000(gal)/2000000",
        "Max. Acc. (gal)": f"{PEAK:.3f}",
        "Last Correction": "2020/01/02 03:04:05",
        "Memo.": "",
    }
    counts = rows(np.round(1000 * GAL + 2_000_000).astype(int), "9d", 8).replace("\n ", " \n")[1:]
    return "".join(f"{key:18}{value}\n" for key, value in header.items()) + counts


def esm(kind="ACCELERATION", unit="cm/s^2"):
    return (
        f"EVENT_NAME: TEST\nMAGNITUDE_W: \nSAMPLING_INTERVAL_S: {STEP}\nNDATA: {len(GAL)}\nSTREAM: HNE\n"
        f"UNITS: {unit}\nPGA_CM/S^2: {PEAK}\nDATA_TYPE: {kind}\nUSER1: a: b\n{rows(GAL, '.6f', 1)}"
    )


def sac(values=ACCELERATION, begin=0.0, component="HNE", order="<", angles=(-12345, -12345)):
    floats, integers = np.full(70, -12345, f"{order}f4"), np.full(40, -12345, f"{order}i4")
    floats[[0, 1, 2, 5, 57, 58]] = STEP, values.min(), values.max(), begin, *angles
    integers[:7], integers[[9, 15, 16, 35]] = (2020, 2, 3, 4, 5, 0, 6), (len(values), 1, 8, 1)
    words = [b"-12345  "] * 24
    words[0], words[20] = b"STA     ", component.encode().ljust(8)
    return floats.tobytes() + integers.tobytes() + b"".join(words) + values.astype(f"{order}f4").tobytes()


def uff(values=ACCELERATION, binary=False, after=b"", node=12, function=1):
    opening = f"    58b     1     2          11{8 * len(values):12}     0     0" if binary else "    58"
    header = (
        f"    -1\n{opening}\n" + "NONE\n" * 5 + f"{function:5}{0:10}{0:5}{0:10} {'NONE':10}{node:10}{-1:4}\n"
        f"{4:10}{len(values):10}{1:10}{0:13.5E}{STEP:13.5E}{0:13.5E}\n"
    )
    for kind, label, unit in ((17, "Time", "s"), (12, "Acceleration", "m/s²"), *[(0, "NONE", "NONE")] * 2):
        header += f"{kind:10}    0    0    0 {label:20} {unit:20}\n"
    body = values.astype("<f8").tobytes() if binary else rows(values, "20.12E", 4).encode()
    return header.encode() + body + after + b"    -1\n"


def lvm(columns=None, separator="\t", notes="", x_columns="One", segments=1):
    columns = {"roof": GAL} if columns is None else columns
    name = {"\t": "Tab", ",": "Comma"}[separator]
    lines = [
        ["LabVIEW Measurement", ""],
        ["Separator", name],
        ["X_Columns", x_columns],
        ["***End_of_Header***"],
    ]
    for part in np.array_split(np.arange(len(GAL)), segments):
        lines += [[""], *([["Notes", notes]] if notes else []), ["Channels", str(len(columns))]]
        lines.append(["Samples", *(str(len(part) if len(values) else 0) for values in columns.values())])
        for key, value in (("Y_Unit_Label", "gal"), ("X0", "0.0E+0"), ("Delta_X", str(STEP))):
            lines.append([key, *[value] * len(columns)])
        lines += [["***End_of_Header***"], ["X_Value", *columns, "Comment"]]
        for at in part:
            cells = [f"{values[at]:.6f}" if len(values) else "" for values in columns.values()]
            lines.append(["" if x_columns == "No" else f"{TIME[at]:.6f}", *cells])
    return "".join(separator.join(line) + "\r\n" for line in lines)


def npz():
    buffer = io.BytesIO()
    np.savez(buffer, roof=ACCELERATION, fs_hz=1 / STEP)
    return buffer.getvalue()


def mat(compressed=True):
    from scipy.io import savemat

    buffer = io.BytesIO()
    savemat(buffer, {"time": TIME, "roof": ACCELERATION}, do_compression=compressed)
    return buffer.getvalue()


def mat_73(**variables):
    import h5py

    buffer = io.BytesIO()
    with h5py.File(buffer, "w", userblock_size=512) as file:
        for name, value in (variables or {"roof": ACCELERATION, "dt": STEP}).items():
            file[name] = np.atleast_2d(value).T
    return b"MATLAB 7.3 MAT-file".ljust(124) + struct.pack("<H2s", 0x200, b"IM") + buffer.getvalue()[128:]


def xlsx():
    from openpyxl import Workbook

    book, buffer = Workbook(), io.BytesIO()
    for row in (["Test 3"], [], ["Time", "roof"], ["[s]", "[gal]"], *zip(TIME, GAL, strict=True)):
        book.active.append(row)
    spectrum = book.create_sheet("Spectrum")
    for row in (["f [Hz]", "roof [gal]"], [0, 1], [1, 2], [2, 3]):
        spectrum.append(row)
    book.create_sheet("Notes").append(["Windy"])
    book.save(buffer)
    return buffer.getvalue()


def tdms(step=STEP, **more):
    from nptdms import ChannelObject, TdmsWriter

    buffer = io.BytesIO()
    with TdmsWriter(buffer) as writer:
        properties = {"wf_increment": step, "unit_string": "gal", **more}
        writer.write_segment([ChannelObject("Run", "roof", GAL, properties)])
    return buffer.getvalue()


def mseed(starts=("2020-01-02T03:04:05Z",)):
    from pymseed import MS3TraceList

    traces = MS3TraceList()
    for start in starts:
        counts = np.round(1000 * GAL).astype(np.int32)
        traces.add_data("FDSN:XX_STA__H_N_E", counts, "i", 1 / STEP, starttime_str=start)
    return b"".join(traces.generate(max_record_length=2048, format_version=2))


def station_xml(value, unit):
    def epoch(dates, sensitivity):
        return (
            f'<Channel code="HNE" locationCode="" {dates}><Response><InstrumentSensitivity>'
            f"<Value>{sensitivity}</Value><InputUnits><Name>{unit}</Name></InputUnits>"
            "</InstrumentSensitivity></Response></Channel>"
        )

    old = epoch('startDate="2001-01-01T00:00:00" endDate="2010-01-01T00:00:00"', 3 * value)
    new = epoch('startDate="2010-01-01T00:00:00"', value)
    return (
        '<FDSNStationXML xmlns="http://www.fdsn.org/xml/station/1"><Network code="XX"><Station code="STA">'
        f"{old}{new}</Station></Network></FDSNStationXML>"
    )


WRITERS = {
    "a.csv": table,
    "a.AT2": peer,
    "a.V2": csmip,
    "a.V2c": cosmos,
    "a.smc": smc,
    "a.EW": knet,
    "a.ASC": esm,
    "a.sac": sac,
    "big.sac": lambda: sac(order=">"),
    "a.uff": uff,
    "binary.uff": lambda: uff(binary=True),
    "a.lvm": lvm,
    "a.npz": npz,
    "a.mat": mat,
    "plain.mat": lambda: mat(compressed=False),
    "v73.mat": mat_73,
    "a.xlsx": xlsx,
    "a.tdms": tdms,
    "a.mseed": mseed,
    "a.zip": lambda: zipped({"CHAN10.V2": csmip()}),
}


def as_bytes(data):
    return data.encode() if isinstance(data, str) else data


def saved(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(as_bytes(data))
    return path
