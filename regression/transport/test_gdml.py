"""Geometries from GDML files: their results, their overlaps, and what is refused."""

import numpy as np
import pytest

from decks import deck
from gdml import box, document, logical, placed, placements, replicas, tag, zoo_deck
from harness import run
from showers import beam, escaping, particles, report, score, stack, table
from theory import SIGMAS

FILE = {"volumes.file": "it.gdml"}
PROBE = beam("photon", 1, 10)


def run_with(text, folder, *parts, arguments=(), **options):
    (folder / "it.gdml").write_text(text)
    return run(deck(*(parts or [PROBE]), FILE), *arguments, folder=folder, **options)


def one(solid=None, material="G4_Pb", *daughters, **parts):
    """A file with the volume `it` at the origin."""
    return document(solid or box("it", 10), logical("it", material, *daughters), placed("it"), **parts)


def calorimeter():
    solids = box("lead", 400, z=2) + box("argon", 400, z=6) + box("layer", 400, z=8) + box("all", 400, z=80)
    volumes = (
        logical("lead", "G4_Pb")
        + logical("argon", "G4_lAr")
        + logical("layer", "G4_Galactic", placed("lead", z=-3), placed("argon", z=1))
        + logical("all", "G4_Galactic", replicas("layer", 10, "z", 8))
    )
    return document(solids, volumes, placed("all", z=40))


@pytest.mark.statistical
@pytest.mark.parametrize("field", [0, 3])
def test_replicated_layers_take_what_a_stack_does(field, tmp_path):
    source = beam("electron", 100, 2000)
    keys = {"volumes.names": "all", "all.magnetic_field": [0, field, 0]}
    result = run_with(calorimeter(), tmp_path, source, keys)
    rows, found = placements(result), report(result)
    layers = stack("G4_Pb G4_lAr", [2e-3, 6e-3], 10, magnetic_field=[0, field, 0])
    expected = table(run(deck(source, layers)), "target_layers")
    filled = np.isin(rows["volume"], ["lead", "argon"])
    assert list(rows["path"][filled][2:4]) == ["/all:0/layer:1/lead:0", "/all:0/layer:1/argon:1"]
    assert rows["z"][filled] == pytest.approx((expected["depth_lo"] + expected["depth_hi"]) / 2)
    errors = np.hypot(rows["error"][filled], expected["error"])
    assert (abs(rows["energy"][filled] - expected["energy"]) < (SIGMAS + 1) * errors).all()
    assert found["volumes"]["lead"]["MeV"] == pytest.approx(rows["energy"][rows["volume"] == "lead"].sum())
    assert not rows["energy"][~filled].any()
    assert abs(found["imbalance"]) < 1e-11
    assert found["abandoned"]["MeV"] == 0


def test_a_short_table_gathers_the_deeper_placements(tmp_path):
    def rows(most):
        keys = {"volumes.table_rows": most}
        (tmp_path / str(most)).mkdir()
        return placements(run_with(calorimeter(), tmp_path / str(most), beam("electron", 100, 20), keys))

    whole, short = rows(100), rows(20)
    assert list(short["path"]) == ["/"] + 4 * ["/all:0"]
    for name, energy in zip(short["volume"], short["energy"], strict=True):
        assert energy == pytest.approx(whole["energy"][whole["volume"] == name].sum())


def test_each_placement_is_a_channel(tmp_path):
    result = run_with(
        calorimeter(), tmp_path, beam("electron", 100, 20), score("cells", "Hits", volumes="argon")
    )
    found, rows = result.last_dump("cells").species["hits"], placements(result)
    assert found["position/z"] == pytest.approx(0.005 + 0.008 * found["channel"], abs=0.003001)
    shares = np.bincount(found["channel"].astype(int), found["energy"], 10) / found["energy"].sum()
    argon = rows["energy"][rows["volume"] == "argon"]
    assert shares == pytest.approx(argon / argon.sum())


def test_a_mother_is_left_at_the_face_that_it_shares_with_its_daughters(tmp_path):
    result = run_with(calorimeter(), tmp_path, beam("photon", 1, 2000), escaping(volume="all"))
    x, y, z = particles(result, "photon")["position"].T
    assert (z > 0.079).sum() > 100
    assert np.max([abs(x) / 0.2, abs(y) / 0.2, abs(z - 0.04) / 0.04], axis=0) == pytest.approx(1, abs=1e-8)


def test_ranks_threads_and_a_restart_change_no_bit(tmp_path):
    text = zoo_deck({"transport.batch_size": 500}, score("chk", "Full", format="checkpoint", intervals=2))
    unbroken = run(text)
    run(text, "transport.primaries=1000", folder=tmp_path, threads=2)
    np.testing.assert_equal(placements(run(text, "--resume", folder=tmp_path, ranks=2)), placements(unbroken))
    assert report(unbroken)["abandoned"]["MeV"] == 0
    assert (placements(unbroken)["energy"] > 0).sum() > 30


def test_a_dose_cell_has_the_mass_of_the_placements_in_it(tmp_path):
    solids = tag("sphere", name="it", rmin=9.9, rmax=10, deltaphi=4, deltatheta="pi/2") + box("pin", 1, 2, 3)
    volumes = logical("it", "stuff") + logical("pin", "stuff")
    daughters = placed("it", tag("rotation", x=1, y=2)), placed("pin", x=3), placed("pin", y=3)
    text = document(solids, volumes, *daughters, materials=material("stuff", Z=13, weight=27, density=2))
    source = beam("electron", 1, 300, position=[0, 0, 0], cone_angle="pi")
    mesh = score("map", "Dose", lo=[-0.02] * 3, hi=[0.02] * 3, n_cell=[1, 1, 1])
    fields = run_with(text, tmp_path, source, mesh).last_dump("map").fields
    bulk = 4 / 3 * (10**3 - 9.9**3) + 12
    assert (fields["energy"] / fields["dose"]).item() == pytest.approx(2000 * 1e-9 * bulk, rel=3e-3)


def material(name, *parts, density=1, weight=None, **attributes):
    atom = [tag("atom", value=weight)] if weight else []
    return tag("material", tag("D", value=density), *atom, *parts, name=name, **attributes)


ELEMENTS = (
    tag("element", tag("atom", value=1.008), name="h", Z=1)
    + tag("element", tag("atom", value="15999*mg/g"), name="o", Z=8)
    + tag("isotope", tag("atom", value=2.014), name="h2", Z=1, N=2)
    + tag("element", tag("fraction", n=1, ref="h2"), name="d")
)
MEAN_EXCITATION = tag("MEE", value=0.078, unit="keV")


@pytest.mark.parametrize(
    ("density", "parts"),
    [
        (1, [("composite", 2, "h"), ("composite", 1, "o")]),
        (1, [("fraction", 0.111894, "G4_H"), ("fraction", 0.888106, "O")]),
        (1, [("fraction", 1, "G4_WATER")]),
        (20.027 / 18.015, [("composite", 2, "d"), ("composite", 1, "o")]),  # as many molecules
    ],
    ids=["formula", "fractions", "mixture", "isotopes"],
)
def test_water_stops_the_same_however_it_is_given(density, parts, tmp_path):
    def deposit(name, materials=""):
        (tmp_path / name).mkdir()
        keys = {"volumes.names": "it", "it.electron_cut_MeV": 0.1, "it.step_cap": 1e-3}
        source = beam("electron", 10, 100, position=[0, 0, -0.1])
        return report(run_with(one(None, name, materials=materials), tmp_path / name, source, keys))[
            "deposited"
        ]

    children = [tag(kind, n=amount, ref=name) for kind, amount, name in parts]
    ours = deposit("ours", ELEMENTS + material("ours", MEAN_EXCITATION, *children, density=density))
    assert ours["MeV"] == pytest.approx(deposit("G4_WATER")["MeV"], rel=0.02)


def test_names_lose_their_addresses_and_stay_apart(tmp_path):
    names = ["Tile::A0x55d1c2a0", "Tile::A0x55d1c2b0", "cell10x10"]
    volumes = "".join(logical(name, "G4_Pb", solid="it") for name in names)
    text = document(box("it", 1), volumes, *(placed(name, x=2 * n) for n, name in enumerate(names)))
    assert list(report(run_with(text, tmp_path))["volumes"]) == ["hall", "Tile__A", "Tile__A-2", "cell10x10"]


def test_entities_are_files_beside_the_document_and_a_restart_notices_their_change(tmp_path):
    (tmp_path / "my parts").mkdir()
    (tmp_path / "my parts/solids.xml").write_text(box("it", 10))
    prologue = '<!DOCTYPE gdml [<!ENTITY solids SYSTEM "solids.xml">]>'
    (tmp_path / "my parts/it.gdml").write_text(one("&solids;", prologue=prologue))
    saving = score("chk", "Full", format="checkpoint", intervals=1)
    text = deck(PROBE, saving, {"volumes.file": '"my parts/it.gdml"', "transport.batch_size": 10})
    run(text, folder=tmp_path)
    run(text, "--resume", "transport.primaries=20", folder=tmp_path)
    (tmp_path / "my parts/solids.xml").write_text(box("it", 11))
    assert "volumes.file" in run(text, "--resume", "transport.primaries=30", folder=tmp_path, code=2).output


@pytest.mark.parametrize(
    ("daughters", "wanted"),
    [
        ([placed("it"), placed("it", x=10)], None),
        ([placed("ring"), placed("it")], None),
        ([placed("it", x=995)], None),
        ([placed("it"), placed("it", x=9.999)], "1 overlap of more than"),
        ([placed("it"), placed("it", x=9.8, y=9.8)], "/it:0 overlaps it:1"),
        ([placed("it"), placed("it", x=9.8, y=9.8, z=9.8)], "overlaps"),  # a run's quick search misses it
        ([placed("ring"), placed("it", tag("rotation", y=0.7), y=1)], "overlaps"),
        ([placed("ring"), placed("grain", x=9)], "overlaps"),
        ([placed("it", x=995.001)], "/it:0 reaches out of hall by 1e-06 m"),
    ],
)
def test_check_finds_overlaps_and_lets_volumes_touch(daughters, wanted, tmp_path):
    solids = (
        box("it", 10)
        + box("grain", 0.01)
        + tag("tube", name="ring", rmin="sqrt(50)", rmax=12, z=20, deltaphi=7)
    )
    text = document(solids, "".join(logical(name, "G4_Pb") for name in ("it", "grain", "ring")), *daughters)
    output = run_with(text, tmp_path, arguments=["--check"], code=2 if wanted else 0).output
    assert (wanted or "no overlap was found") in output


def test_check_finds_no_overlap_among_all_kinds_of_solid():
    assert "no overlap was found" in run(zoo_deck(), "--check").output


def chain(part, count):
    return "".join(part(f"n{n}", f"n{n + 1}") for n in range(count))


def nested(depth, copies):
    volumes = chain(lambda a, b: logical(a, "G4_Pb", *copies * [placed(b)], solid="hall"), depth)
    return document("", volumes + logical(f"n{depth}", "G4_Pb", solid="hall"), placed("n0"))


def unions(depth, is_doubling):
    def union(name, inner):
        return tag(
            "union", tag("first", ref=inner), tag("second", ref=inner if is_doubling else "hall"), name=name
        )

    return one(chain(union, depth) + box(f"n{depth}", 1) + union("it", "n0"))


def moved(child):
    return document(box("it", 1), logical("it", "G4_Pb"), tag("physvol", tag("volumeref", ref="it"), child))


def with_entity(address):
    return one("&part;", prologue=f'<!DOCTYPE gdml [<!ENTITY part SYSTEM "{address}">]>')


GROWING = chain(lambda a, b: f'<!ENTITY {a} "{10 * f"&{b};"}">', 10) + '<!ENTITY n10 "text">'
FAULTS = {
    "the <torus> it is a kind of solid that is not implemented": one(tag("torus", name="it")),
    "has a <paramvol>, which is not implemented": one(None, "G4_Pb", tag("paramvol")),
    "the <loop> is not implemented": one(define=tag("loop")),
    "G4_Lx, which is neither defined nor": one(None, "G4_Lx"),
    "names the solid it, which is not defined": one(box("other", 1)),
    "names the solid it, which is defined twice": one(2 * box("it", 1)),
    'x="2*width": width is not defined': one(box("it", "2*width")),
    "in a, the value is not finite": one(box("it", "a"), define=tag("constant", name="a", value="1/0")),
    "has x = -0.001 m": one(box("it", -1)),
    "needs inner radii": one(tag("tube", name="it", rmin=2, rmax=1, z=1, deltaphi=1)),
    "needs flat faces": one(tag("trap", name="it", z=9, y1=9, y2=9, x1=9, x2=9, x3=9, x4=5)),
    "add up to 0.5": one(None, "m", materials=material("m", tag("fraction", n=0.5, ref="H"))),
    "<material> m contains itself": one(None, "m", materials=material("m", tag("fraction", n=1, ref="m"))),
    "<volume> it contains itself": one(None, "G4_Pb", placed("it")),
    "reaches out of its mother, with 3 slices": one(None, "G4_Pb", replicas("hall", 3, "x", 4)),
    "cannot cut this kind of solid": one(None, "G4_Pb", replicas("hall", 3, "rho", 1)),
    "is no reflection": document(box("it", 1), logical("it", "G4_Pb"), placed("it", tag("scale", x=2))),
    "deeper than the limit of 64": nested(70, 1),
    "limit of 4194304 placements": nested(40, 2),
    "deeper than the limit of 1000": unions(1100, False),
    "limit of 8192 surfaces": unions(40, True),
    "is not a local file": with_entity("https://example.invalid/part.xml"),
    "absent.xml: No such file": with_entity("absent.xml"),
    "is not a plain file": with_entity("."),
    "is not valid XML: line": one()[:-20],
    "is not valid XML": one(define="&n0;", prologue=f"<!DOCTYPE gdml [{GROWING}]>"),
    "line 4: the <box> it has the attribute unit, which GDML does not give it; did you mean lunit?": one(
        tag("box", name="it", x=1, y=1, z=1, unit="cm")
    ),
    "attribute lunit, which GDML does not give it; did you mean unit?": moved(tag("position", lunit="cm")),
    "the <rotation> has the attribute aunit": moved(tag("rotation", x=45, aunit="deg")),
    "the child postion, which GDML does not give it; did you mean position?": moved(tag("postion", x=1)),
    "in a, line 1 has the attribute unit, which GDML does not give it. It may have name value": one(
        box("it", "a"), define=tag("constant", name="a", value=1, unit="cm")
    ),
    'lunit="deg", but needs a unit': one(tag("orb", name="it", r=1, lunit="deg")),
    'unit="mm", but needs a unit of the same dimension as rad': moved(tag("rotation", x=1, unit="mm")),
    'unit="g/cm2", but needs': one(
        None, "m", materials=tag("material", tag("D", value=1, unit="g/cm2"), name="m")
    ),
    'the <quantity> q has unit="cm", but needs': one(
        None,
        "m",
        materials=tag("material", tag("Dref", ref="q"), name="m"),
        define=tag("quantity", name="q", value=1, unit="cm"),
    ),
    "has no <setup>": "<html/>",
}


@pytest.mark.parametrize("wanted", FAULTS)
def test_a_faulty_file_is_refused_with_its_cause(wanted, tmp_path):
    assert wanted in run_with(FAULTS[wanted], tmp_path, arguments=["--check"], code=2).output


@pytest.mark.parametrize(
    ("keys", "wanted"),
    [
        ({"volumes.names": "argn", "argn.step_cap": 1}, "did you mean"),
        ({"volumes.names": "a", "a.material": "W"}, "a has its shape and material from volumes.file"),
        ({"volumes.names": "a", "a.magnetic_field": [0, 0, 1]}, "argon is placed in a and in hall"),
        (escaping(volume="a", face="z_hi"), "a has no such face"),
    ],
)
def test_keys_that_do_not_fit_the_file_are_refused(keys, wanted, tmp_path):
    volumes = logical("argon", "G4_lAr") + logical("a", "G4_Pb", placed("argon"))
    text = document(box("argon", 1) + box("a", 2), volumes, placed("a"), placed("argon", x=5))
    assert wanted in run_with(text, tmp_path, PROBE, keys, code=2).output
