"""A minimal DigitalMicrograph file, written from the format's published layout."""

import struct

import numpy as np

TYPE_CODES = {"<i4": 3, "<u2": 4, "<f4": 6}


def write_gatan(path, grey, pixel, unit):
    version = int(path.suffix[-1])
    count = ">q" if version == 4 else ">l"

    def counts(*numbers):
        return b"".join(struct.pack(count, number) for number in numbers)

    def group(tags):
        entries = tags.items() if isinstance(tags, dict) else [("", tag) for tag in tags]
        return b"\0\1" + counts(len(tags)) + b"".join(entry(*pair) for pair in entries)

    def entry(name, value):
        is_group = isinstance(value, dict | list)
        body = group(value) if is_group else data(value)
        return (
            struct.pack(">bh", 21 - is_group, len(name))
            + name.encode()
            + (counts(len(body)) if version == 4 else b"")
            + body
        )

    def data(value):
        array = np.frombuffer(value.encode("utf-16-le"), "<u2") if isinstance(value, str) else np.asarray(value)
        code = TYPE_CODES[array.dtype.str]
        return b"%%%%" + (counts(3, 20, code, array.size) if array.ndim else counts(1, code)) + array.tobytes()

    axis = {"Origin": np.float32(0), "Scale": np.float32(pixel), "Units": unit}
    image = {
        "Calibrations": {"Dimension": [axis, axis]},
        "Data": grey.astype("<f4"),
        "DataType": np.int32(2),
        "Dimensions": [np.int32(side) for side in grey.shape[::-1]],
    }
    body = group({"ImageList": [{"ImageData": image, "ImageTags": {}, "Name": "image"}]})
    path.write_bytes(struct.pack(">l", version) + counts(len(body)) + struct.pack(">l", 1) + body + bytes(8))
    return path
