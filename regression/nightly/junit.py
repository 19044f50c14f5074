"""The results as JUnit XML: one testcase for each case."""

from xml.etree import ElementTree

from nightly.results import Result
from nightly.text import printable


def element(parent: ElementTree.Element, tag: str, text: str = "", **attributes: str) -> None:
    child = ElementTree.SubElement(parent, tag, {key: printable(value) for key, value in attributes.items()})
    child.text = printable(text)


def junit(results: list[Result], facts: dict[str, str]) -> str:
    states = [result.state for result in results]
    totals = {
        "name": "rapidity-nightly",
        "tests": str(len(results)),
        "failures": str(states.count("failed")),
        "errors": "0",
        "skipped": str(states.count("skipped")),
        "time": f"{sum(result.seconds for result in results):.3f}",
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals)
    properties = ElementTree.SubElement(suite, "properties")
    for name, value in facts.items():
        element(properties, "property", name=name, value=value)
    for result in results:
        name = printable(result.name)
        case = ElementTree.SubElement(
            suite, "testcase", classname=name.partition(".")[0], name=name, time=f"{result.seconds:.3f}"
        )
        if result.state == "failed":
            details = [check.details for check in result.checks if not check.passed]
            text = "\n".join([f"Rerun with: {result.rerun}", *details, result.log])
            element(case, "failure", text, message=result.reason)
        elif result.state == "skipped":
            element(case, "skipped", message=result.reason)
        element(case, "system-out", "".join(f"{check.title}: {check.finding}\n" for check in result.checks))
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, "unicode") + "\n"
