"""Copy the full studies in a folder of `counterplay reproduce` into the manual."""

import io
import re
import sys
from pathlib import Path

from PIL import Image

from counterplay import registry
from counterplay.studies import records

PAGES = Path(__file__).with_name("studies")
INDEX = """# Claims

Each study repeats an experiment of the papers, or tests a theorem at sizes that can be run. A claim
is *supported* if its whole 95% interval agrees with it, *contradicted* if none of it does,
and otherwise *inconclusive*. Intervals are Student's, over seeds, with no correction for the number
of claims. Tests and seeds are fixed in each study's source.

```sh
counterplay reproduce --quick --out runs/quick          # all, a minute each at most
counterplay reproduce optimal-follower --out runs/studies
```

The command leaves `claims.json`, a list of `{"study", "claim", "verdict", "measured"}`, a
self-contained `report.html`, and a folder of figures for each study. Studies add up in one folder,
and an interrupted one resumes the evaluations that it had finished. The verdicts below are those of
the full setting; each page has the figures.
"""


def table(rows):
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def write_page(study, pictures):
    parts = [f"# {study.title}", *study.method, study.setting, f"```sh\n{study.command}\n```"]
    parts.append(table([("Claim", "Verdict", "Measured, with 95% intervals"), *study.claims]))
    parts += [table(study.table)] if study.table else []
    for number, (caption, picture) in enumerate(zip(study.captions, pictures, strict=True), 1):
        name = f"{study.name}-{number}.png"
        Image.open(io.BytesIO(picture)).convert("RGB").quantize(128, 2).save(PAGES / name)
        parts += [f"![{study.title}]({name})", caption]
    (PAGES / f"{study.name}.md").write_text("\n\n".join(parts) + "\n", "utf-8")


def write_index():
    parts = [INDEX.rstrip()]
    for row in registry.STUDIES:
        if (page := PAGES / f"{row.name}.md").exists():
            pattern = r"^\| (.*?) \| (supported|contradicted|inconclusive) \|"
            found = re.findall(pattern, page.read_text("utf-8"), re.M)
            rows = [(c, v if v == "supported" else f"**{v}**") for c, v in found]
            parts += [
                f"## [{row.title}](studies/{page.name})",
                table([("Claim", "Verdict"), *rows]),
            ]
    PAGES.with_name("claims.md").write_text("\n\n".join(parts) + "\n", "utf-8")


PAGES.mkdir(exist_ok=True)
for study, pictures in records.load(sys.argv[1]):
    if not study.quick:
        write_page(study, pictures)
write_index()
