"""The results as one HTML page, which loads nothing and runs no script."""

import base64
import html

from nightly.drawing import svg
from nightly.results import Check, Result
from nightly.text import printable

STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c1c1c; background: #fff; max-width: 72em;
       margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere }
table { border-collapse: collapse; margin: 1em 0 }
td, th { padding: .15em 1.2em .15em 0; text-align: left; vertical-align: top; white-space: pre-line }
th, td:not(:last-child) { white-space: nowrap }
section { border-top: 1px solid #ccc; margin-top: 1.5em }
h2 { font-size: 1.15em; margin-bottom: 0 }
figure { display: inline-block; width: 34em; max-width: 100%; margin: .5em 1em .5em 0; vertical-align: top }
img { width: 100% }
pre { background: #f4f4f4; padding: .6em; overflow: auto; max-height: 30em; font-size: .85em }
.passed { color: #1b6e2d } .failed { color: #c62828; font-weight: bold } .skipped { color: #767676 }
"""
ORDER = ("failed", "passed", "skipped")


def escape(text: str) -> str:
    return html.escape(printable(text))


def badge(state: str) -> str:
    return f'<span class="{state}">{state}</span>'


def folded(title: str, text: str, is_open: bool) -> str:
    if not text:
        return ""
    return f"<details{' open' * is_open}><summary>{title}</summary><pre>{escape(text)}</pre></details>"


def figure(check: Check) -> str:
    picture = base64.b64encode(svg(check.plot)).decode()
    return (
        f"<figure><figcaption>{badge('passed' if check.passed else 'failed')} <b>{escape(check.title)}</b>: "
        f'{escape(check.finding)}</figcaption><img alt="{escape(check.plot.y_label)} against '
        f'{escape(check.plot.x_label)}" src="data:image/svg+xml;base64,{picture}">'
        f"{folded('Details', check.details, not check.passed)}</figure>"
    )


class Page:
    """Draws each result once, though the page is written again after every case."""

    def __init__(self) -> None:
        self._sections: dict[str, str] = {}

    def section(self, result: Result) -> str:
        if result.checks and result.name in self._sections:
            return self._sections[result.name]
        parts = [f"<h2>{escape(result.name)} {badge(result.state)}</h2><p>{escape(result.summary)}</p>"]
        if result.state == "failed":
            parts.append(f'<p class="failed">{escape(result.reason)}</p><pre>{escape(result.rerun)}</pre>')
        parts += [*map(figure, result.checks), folded("End of the log", result.log, False)]
        self._sections[result.name] = "\n".join(parts)
        return self._sections[result.name]

    def html(self, results: list[Result], facts: dict[str, str]) -> str:
        ordered = sorted(results, key=lambda result: ORDER.index(result.state))
        title = escape(f"Rapidity nightly: {tally(results)}")
        about = [f"<tr><th>{escape(name)}<td>{escape(value)}" for name, value in facts.items()]
        rows, sections = [], []
        for number, result in enumerate(ordered):
            name = escape(result.name)
            if result.checks or result.log:
                name = f'<a href="#case{number}">{name}</a>'
                sections.append(f'<section id="case{number}">{self.section(result)}</section>')
            cells = (name, badge(result.state), result.size, f"{result.seconds:.1f}", escape(result.reason))
            rows.append("<tr><td>" + "<td>".join(cells))
        lines = [
            '<!DOCTYPE html><html lang="en"><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width">',
            """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; """,
            """style-src 'unsafe-inline'">""",
            f"<title>{title}</title><style>{STYLE}</style><h1>{title}</h1>",
            *("<table>", *about, "</table>"),
            *("<table><tr><th>Case<th>Result<th>Size<th>Seconds<th>", *rows, "</table>"),
            *sections,
            "</html>\n",
        ]
        return "\n".join(lines)


def tally(results: list[Result]) -> str:
    states = [result.state for result in results]
    return ", ".join(f"{states.count(state)} {state}" for state in ORDER if state in states)
