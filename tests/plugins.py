"""Another package, installed as pip leaves it: its modules beside a dist-info folder."""

import gc
import os
from textwrap import dedent

from goldgate._util.registry import Registry


def write_package(site, name, modules, entry_points):
    """`modules` maps a module's name to its source, and `entry_points` a group to its entries."""
    info = site / f"{name.replace('-', '_')}-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
    lines = []
    for group, entries in entry_points.items():
        lines += [f"[{group}]", *(f"{key} = {value}" for key, value in entries.items())]
    (info / "entry_points.txt").write_text("\n".join(lines) + "\n")
    for module, source in modules.items():
        (site / f"{module}.py").write_text(dedent(source), encoding="utf-8")


def install_plugin(project, modules, entry_points, name="acme-plugin"):
    """Installs the package for the commands that `project` runs."""
    site = project.folder / ".site-packages"
    write_package(site, name, modules, entry_points)
    paths = filter(None, [str(site), project.environment.get("PYTHONPATH")])
    project.environment["PYTHONPATH"] = os.pathsep.join(paths)


def forget_plugins():
    """Makes this process read the entry points again, as a new one would."""
    for each in gc.get_objects():
        if type(each) is Registry:
            vars(each).pop("_plugins", None)
            each._loaded.clear()
