"""What the command line tells every case."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    program: str
    backend: str
    launcher: str = ""  # with {ranks} and perhaps {threads}; empty for mpirun on this node
    ranks: int = 1
    threads: int = 1
    seed: int = 1
    decks: int = 200
    fuzz_seconds: int = 300
    history: str = ""
    restart_history: bool = False
    warpx: str = ""  # the folder of its programs
    node_type: str = ""
    version: str = ""  # as the program prints it
