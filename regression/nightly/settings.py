"""What the command line tells every case."""

import json
from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class Settings:
    program: str
    backend: str
    launcher: str  # with {ranks} and perhaps {threads}; empty for mpirun on this node
    ranks: int
    threads: int
    seed: int
    decks: int
    fuzz_seconds: int
    history: str
    restart_history: bool
    node_type: str = ""
    version: str = ""  # as the program prints it

    def environment(self) -> dict[str, str]:
        """How the harness of the physics tests learns of them."""
        return {
            "RAPIDITY_PROGRAM": self.program,
            "RAPIDITY_BACKEND": self.backend,
            "RAPIDITY_LAUNCHER": self.launcher,
        }

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @staticmethod
    def from_json(text: str) -> "Settings":
        return Settings(**json.loads(text))
