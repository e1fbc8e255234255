"""Telling a file's format by how it starts."""

import re

COMPRESSIONS = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh[1-9](1AY|\x17rE)",
    "xz": rb"\xfd7zXZ\0",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
}
BINARY = {
    "Parquet": rb"PAR1[\0-\x08\x0e-\x1f]",
    "xlsx": rb"PK\x03\x04",
    "xls": rb"\xd0\xcf\x11\xe0",
}
TEXT = {
    "ARFF": r"(?i)(%.*\s+)*+@relation\s",
    "JSON array": r"((#|//|```).*\n\s*)*\[\s*(\{|\]?\s*$)",
    "JSON Lines": r"((#|//|```).*\n\s*)*\{|$",
}
OTHER_BINARY = {
    "a model": rb"onlinenb.\0",
    "an Arrow or Feather file": rb"ARROW1|FEA1",
    "an Avro file": rb"Obj\x01",
    "an ORC file": rb"ORC[\0-\x1f]",
    "an HDF5 file": rb"\x89HDF",
    "an SQLite database": rb"SQLite format",
    "a NumPy file": rb"\x93NUMPY",
    "a pickle": rb"\x80[\x02-\x05]",
    "an SPSS file": rb"\$FL[23]",
    "a SAS file": rb"\0{12}\xc2\xea|HEADER RECORD\*",
    "a Stata file": rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01\0",
    "an R data file": rb"RD[AX][23]\n|X\n\0",
    "a MATLAB file": rb"MATLAB \d",
    "a PDF": rb"%PDF-",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a",
    "a tar archive": rb"(?s).{257}ustar[\0 ]",
    "a 7z or RAR archive": rb"7z\xbc\xaf|Rar!\x1a",
    "an LZ4 file": rb"\x04\x22\x4d\x18",
    "compressed twice": b"|".join(COMPRESSIONS.values()),
}
OTHER_TEXT = {
    "an XML or HTML file": r"(?i)<(\?xml|!doctype|html|table)",
    "a fastText file": r"__label__\S+ ",
    "a libsvm file": r"(#.*\s+)*+[-+]?[\d.,]+( +qid:\d+)?( +\d+:[-+.\deE]+)+ *(#|[\r\n]|$)",
    "a Vowpal Wabbit file": r"([-+]?[\d.]+ (\S+ )?\|\w* [^|,;\t\r\n]+(\|\w+ [^|\r\n]+)*\s+){2}",
    "a JSON array of arrays": r"\[\s*\[",
}


def kind_of[Text: (bytes, str)](start: Text, kinds: dict[str, Text]) -> str | None:
    return next((kind for kind, pattern in kinds.items() if re.match(pattern, start)), None)
