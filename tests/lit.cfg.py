"""Configuration for the lit tests. lit provides `config`."""
# flake8: noqa: F821
import os

import lit.formats

config.name = "Lanewise"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs", "golden"]
config.test_source_root = os.path.join(config.source_dir, "tests")
config.test_exec_root = os.path.join(config.binary_dir, "tests")

config.environment["PATH"] = os.pathsep.join([
    os.path.join(config.binary_dir, "bin"),
    config.llvm_tools_dir,
    os.environ["PATH"],
])
config.environment.update(
    (name, value) for name, value in os.environ.items()
    if name.startswith(("LANEWISE_", "CCACHE_")) or name == "HOME")

shared = os.path.join(config.source_dir, os.pardir, "shared")
if os.path.isdir(shared):
    config.available_features.add("shared")
if os.environ.get("LANEWISE_TT_METALIUM"):
    config.available_features.add("tt-metalium")

config.substitutions += [
    ("%{source}", config.source_dir),
    ("%{build}", config.binary_dir),
    ("%{shared}", shared),
    ("%{cc}", config.cc),
    ("%{cxx}", config.cxx),
    ("%{cmake}", config.cmake),
    # Configures a host project as this build is, sanitizers included.
    ("%{configure}",
     f"env CC={config.cc} CXX={config.cxx} CFLAGS='{config.c_flags}' "
     f"CXXFLAGS='{config.cxx_flags}' {config.cmake} -G Ninja"),
    ("%{plugin}", os.path.join(config.binary_dir, "lib", "LanewisePlugin.so")),
    ("%{python}", config.python),
    # `%{exits} 2 COMMAND` wants that exit status, and joins stderr to stdout.
    ("%{exits}", """bash -c '"$@" 2>&1; test $? = $0'"""),
]
