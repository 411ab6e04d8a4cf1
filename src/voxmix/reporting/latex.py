"""The main result as a LaTeX table that needs no package."""

from typing import Any

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "α": r"$\alpha$"}
    | {"[": "{[}", "]": "{]}", "*": "{*}", "\n": " ", "\r": " "}
)


def escape(text: str) -> str:
    return text.translate(_ESCAPES)


def _line(row: dict[str, Any]) -> str:
    cells = [
        escape(row["system"]),
        escape(row.get("components", "--")),
        f"{row['error_percent']:.2f}",
    ]
    cells.append(f"{row['ci_low']:.2f}--{row['ci_high']:.2f}")
    cells += (
        [f"${row['difference']:+.2f}$", f"{row['p_value']:.4f}", f"{row['p_holm']:.4f}"]
        if "difference" in row
        else ["", "", ""]
    )
    return " & ".join(cells) + r" \\"


def systems_table(rows: list[dict[str, Any]], corpus: dict[str, Any], label: str) -> str:
    caption = (
        f"{escape(label)}: identification error with {corpus['speakers']} speakers "
        f"and {rows[0]['trials']} tests."
    )
    if reference := next((row["reference"] for row in rows if "reference" in row), None):
        caption += f" Differences are from {escape(reference)}, paired by speaker."
    if rows[0]["skipped_files"]:
        caption += f" {rows[0]['skipped_files']} bad files were skipped."
    described = {
        row["system"]: f"{row['model']}; {row['front_end']}; {row['rule']}" for row in rows
    }
    caption += "".join(f" {escape(system)}: {escape(text)}." for system, text in described.items())
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{caption}}}",
        r"\begin{tabular}{lrrcrrr}",
        r"\hline",
        r"System & Components & Error (\%) & 95\% interval & Difference & $p$ & Holm \\",
        r"\hline",
        *dict.fromkeys(map(_line, rows)),
        r"\hline",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
