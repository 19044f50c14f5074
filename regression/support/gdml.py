"""GDML files for tests, and the reader of the table of placements."""

import numpy as np

from decks import deck
from harness import DATA
from showers import beam

ZOO = DATA / "zoo.gdml"


def tag(kind, *children, **attributes):
    listed = "".join(f' {key}="{value}"' for key, value in attributes.items())
    return f"<{kind}{listed}>{''.join(children)}</{kind}>\n"


def box(name, x, y=None, z=None):
    return tag("box", name=name, x=x, y=y or x, z=z or x)


def logical(name, material, *daughters, solid=None):
    return tag(
        "volume", tag("materialref", ref=material), tag("solidref", ref=solid or name), *daughters, name=name
    )


def placed(name, *children, **position):
    return tag("physvol", tag("volumeref", ref=name), tag("position", **position), *children)


def replicas(name, number, axis, width):
    rule = tag("replicate_along_axis", tag("direction", **{axis: 1}), tag("width", value=width))
    return tag("replicavol", tag("volumeref", ref=name), rule, number=number)


def document(solids, volumes, *daughters, materials="", define="", prologue=""):
    """The daughters are placed in a cube of vacuum of 2 m, whose name is `hall`."""
    return prologue + tag(
        "gdml",
        tag("define", define),
        tag("materials", materials),
        tag("solids", box("hall", 2000), solids),
        tag("structure", volumes, logical("hall", "G4_Galactic", *daughters)),
        tag("setup", tag("world", ref="hall"), name="Default"),
    )


def zoo_deck(*parts, primaries=2000):
    source = beam("electron", 10, primaries, position=[0, 0, 0], cone_angle="pi")
    field = {"volumes.names": "drum", "drum.magnetic_field": [0, 1, 0]}
    return deck(source, {"volumes.file": str(ZOO)}, field, *parts)


def placements(run):
    rows = np.transpose(
        [line.split() for line in (run.folder / "diags/placements.txt").read_text().splitlines()[2:]]
    )
    names = ("x", "y", "z", "energy", "error", "rms")
    return dict(zip(names, rows[:6].astype(float), strict=True)) | {"volume": rows[6], "path": rows[7]}
