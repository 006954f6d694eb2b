"""Makes small archives in memory and prints what each call gave, within a bounded number of steps."""

import io
import json
import sys
import zipfile

import zipp

MAX_STEPS = 30_000


class OutOfSteps(BaseException):
    pass


def bounded(call, *args):
    steps = 0

    def count(frame, event, arg):
        nonlocal steps
        steps += 1
        if steps > MAX_STEPS:
            raise OutOfSteps
        return count

    sys.settrace(count)
    try:
        result = call(*args)
    except OutOfSteps:
        result = "did not end"
    except Exception as error:
        result = f"raised {error!r}"
    finally:
        sys.settrace(None)
    return "did not end" if steps > MAX_STEPS else result


def archive(names, mode):
    data = io.BytesIO()
    written = zipfile.ZipFile(data, "w")
    for name in names:
        written.writestr(name, "" if name.endswith("/") else "text of " + name)
    if mode == "w":
        return written
    written.close()
    return zipfile.ZipFile(data)


CALLS = {
    "list": lambda source, at: sorted(each.name for each in zipp.Path(source, at).iterdir()),
    "read": lambda source, at: (zipp.Path(source) / at).read_text(encoding="utf-8"),
    "exists": lambda source, at: zipp.Path(source, at).exists(),
    "is_dir": lambda source, at: zipp.Path(source).joinpath(at).is_dir(),
}

seen = {}
for key, (names, mode) in json.load(sys.stdin).items():
    calls = [("list", ""), ("list", "docs/"), ("is_dir", "docs"), ("exists", "docs/deep/")]
    calls += [("exists", "missing.txt"), ("read", "manifest.txt"), ("read", "docs/deep/page.txt")]
    calls += [("read", name) for name in names]
    seen[key] = {
        f"{call} {at}": bounded(CALLS[call], archive(names, mode), at) for call, at in dict.fromkeys(calls)
    }
print(json.dumps(seen))
