"""Seeded inputs of any shape."""

import msgspec
import numpy as np
from scipy import sparse

LETTERS = str.maketrans("0123456789", "abcdefghij")


def numbers(rows, features, classes, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(rows) % classes)
    centres = np.random.default_rng(0).normal(size=(classes, features))
    return (rng.normal(size=(rows, features)) + centres[y]).round(4), y


def counts(rows, features, classes):
    X, y = numbers(rows, features, classes)
    return np.minimum(abs(X).round(), 4), y


def token_ids(rows, vocabulary, classes, length=20, seed=0):
    """Zipf's law, with each class shifted a little."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(rows) % classes)
    return ((vocabulary ** rng.random((rows, length))).astype(int) + y[:, None]) % vocabulary, y


def as_words(ids):
    return " ".join(map(str, ids)).translate(LETTERS)


def texts(rows, vocabulary, classes):
    ids, y = token_ids(rows, vocabulary, classes)
    return [as_words(row) for row in ids.tolist()], y.tolist()


def documents(rows, vocabulary, classes):
    ids, y = token_ids(rows, vocabulary, classes, 50)
    places = (np.arange(ids.size) // 50).astype(np.intc), ids.ravel().astype(np.intc)
    return sparse.csr_matrix((np.ones(ids.size), places), (rows, vocabulary)), y


def events(X):
    names = [f"f{j}" for j in range(X.shape[1])]
    return [dict(zip(names, row, strict=True)) for row in X.tolist()]


def write(path, rows, features=10, classes=3):
    """The same numbers in the format that the suffix names."""
    names, labels = [f"f{j}" for j in range(features)], ",".join(f"c{k}" for k in range(classes))
    forms = {
        ".csv": (",".join([*names, "label\n"]), "{}," * features + "c{k}\n"),
        ".vw": ("", "{one} |" + "".join(f" {name}:{{}}" for name in names) + "\n"),
        ".arff": (
            "@relation r\n"
            + "".join(f"@attribute {n} numeric\n" for n in names)
            + f"@attribute y {{{labels}}}\n@data\n",
            "{}," * features + "c{k}\n",
        ),
        ".jsonl": (
            "",
            '{{"id":{i},' + "".join(f'"{name}":{{}},' for name in names) + '"label":"c{k}"}}\n',
        ),
    }
    header, form = forms[path.suffix]
    with path.open("w") as file:
        file.write(header)
        for start in range(0, rows, step := max(1, 10**6 // features)):
            X, y = numbers(min(step, rows - start), features, classes, start)
            pairs = enumerate(zip(X.tolist(), y.tolist(), strict=True), start)
            file.writelines(form.format(*x, i=i, k=k, one=k + 1) for i, (x, k) in pairs)
    return path


def write_texts(path, rows, vocabulary=100_000):
    """As .jsonl or .vw. With no vocabulary, two words of each text are new."""
    with path.open("wb") as file:
        some, y = texts(min(rows, 100_000), vocabulary or 5000, 2)
        for i in range(rows):
            text, k = (
                some[i % len(y)] + ("" if vocabulary else f" x{as_words([i])} y{as_words([i])}"),
                y[i % len(y)],
            )
            event = {"id": f"event-{i}", "body": text, "label": f"c{k}"}
            line = (
                f"{k + 1} | {text}".encode() if path.suffix == ".vw" else msgspec.json.encode(event)
            )
            file.write(line + b"\n")
    return path


def write_articles(path, rows, length, classes):
    """Texts with capitals and punctuation, as .jsonl or .vw. The latter is cut into words."""
    ids, y = token_ids(min(rows, 50_000), 60_000, classes, length)
    with path.open("wb") as file:
        for i in range(rows):
            words, k = ids[i % len(y)].tolist(), y[i % len(y)]
            sentences = [as_words(words[j : j + 13]) for j in range(0, length, 13)]
            body = " ".join(f"{sentence.capitalize()}." for sentence in sentences)
            line = msgspec.json.encode({"id": f"news-{i}", "body": body, "label": f"c{k}"})
            cut = f"{k + 1} | {' . '.join(sentences)} .".encode()
            file.write((cut if path.suffix == ".vw" else line) + b"\n")
    return path
