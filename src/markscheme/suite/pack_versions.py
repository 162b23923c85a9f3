"""The hash of every version of each pack, so that a lock keeps holding when a pack is corrected."""

PACK_VERSIONS = {
    "std/agent.checks": ["3e7886f64d0a01f0"],
    "std/final.checks": ["449db6fc09265dbc", "1ef2184644eb2473"],
    "std/grounding.checks": ["c729f201e2c1fc4f", "1b0c409aac6c5588"],
    "std/instructions.checks": ["259378e5af16ef0b"],
    "std/json.checks": ["70690b1214acccb3"],
    "std/orders.checks": ["ab2c9a7d39000c59"],
    "std/safety.checks": ["4cadffe7779f9f5f", "3daad1e1d8527cd7"],
    "std/sql.checks": ["fd6565040571ac1d"],
    "std/tools.checks": ["d6436f614b80ad5d"],
}
"""By the pack's name in a lock, oldest first. Add a hash when a pack changes. Never remove one that was released."""


def is_corrected_pack(name: str, locked: str, now: str) -> bool:
    """Whether `locked` is the hash of an earlier version of the pack `name`, and `now` that of the newest."""
    versions = PACK_VERSIONS.get(name, [])
    return locked in versions[:-1] and now == versions[-1]
