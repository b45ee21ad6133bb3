"""usage: check_comments.py XML_FOLDER

Lists the public declarations in Doxygen's XML that lack a comment, and fails if there are any. CONTRIBUTING.md has the
rule.
"""

import sys
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element


def has_comment(element: Element) -> bool:
    parts = (element.find(name) for name in ("briefdescription", "detaileddescription"))
    return any(part is not None and "".join(part.itertext()).strip() for part in parts)


def place_of(element: Element) -> tuple[str, int]:
    location = element.find("location")
    assert location is not None
    return location.get("declfile") or location.attrib["file"], int(location.get("declline") or location.attrib["line"])


def means_what_the_language_says(member: Element, owner: str) -> bool:
    """Operators, destructors, overrides, and constructors that copy, move or take nothing."""
    name = member.findtext("name", "")
    arguments = member.findtext("argsstring", "")
    is_special = name == owner and arguments.startswith(("()", f"(const {owner} &", f"({owner} &&"))
    return is_special or name.startswith(("operator", "~")) or "override" in arguments or arguments.endswith("=delete")


def lacking_in(compound: Element) -> list[tuple[str, int, str]]:
    is_type = compound.get("kind") in ("class", "struct", "union")
    owner = compound.findtext("compoundname", "").split("<")[0].split("::")[-1]
    if compound.get("prot") == "private" or "detail" in compound.findtext("compoundname", "").split("::"):
        return []
    lacking = [(*place_of(compound), owner)] if is_type and not has_comment(compound) else []

    members = [member for member in compound.iter("memberdef") if member.get("prot") != "private"]
    commented = {member.findtext("name") for member in members if has_comment(member)}
    for member in members:
        name = member.findtext("name", "")
        is_field = is_type and member.get("kind") in ("variable", "friend") and member.get("static") != "yes"
        signature = member.findtext("argsstring", "") + member.findtext("definition", "")
        kind = member.get("kind")
        is_private = kind == "define" or (kind == "function" and "detail::Node" in signature)
        if not (name in commented or is_field or is_private or means_what_the_language_says(member, owner)):
            lacking.append((*place_of(member), name))
    return lacking


def main() -> int:
    files = Path(sys.argv[1]).glob("*.xml")
    compounds = [compound for file in files for compound in ElementTree.parse(file).iter("compounddef")]
    lacking = sorted({entry for compound in compounds for entry in lacking_in(compound)})
    for file, line, name in lacking:
        print(f"{file}:{line}: {name} has no comment", file=sys.stderr)
    return 1 if lacking or not compounds else 0


if __name__ == "__main__":
    sys.exit(main())
