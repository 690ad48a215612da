"""Configuration for the lit tests. lit provides `config`."""
# flake8: noqa: F821
import os
import shutil

import lit.formats

config.name = "Lanewise"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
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
if os.path.isdir(os.path.join(shared, "data", "models")):
    config.available_features.add("shared")
if os.environ.get("LANEWISE_TT_METALIUM"):
    config.available_features.add("tt-metalium")
if os.environ.get("LANEWISE_HIP"):
    config.available_features.add("hip-runtime")
if shutil.which("nvcc"):
    config.available_features.add("nvcc")
if os.environ.get("LANEWISE_TTSIM"):
    config.available_features.add("ttsim")
if os.environ.get("LANEWISE_TTNN_PYTHON"):
    config.available_features.add("ttnn")

# Host projects use g++, whatever built the library. Only the library's own
# compiler has the runtime for its sanitizers, and mlir-opt has none.
host_compilers = "CC=gcc CXX=g++"
if "-fsanitize" in config.cxx_flags:
    config.available_features.add("sanitized")
    host_compilers = (
        f"CC={config.cc} CFLAGS='{config.c_flags}' "
        f"CXX={config.cxx} CXXFLAGS='{config.cxx_flags}'")

config.substitutions += [
    ("%{source}", config.source_dir),
    ("%{build}", config.binary_dir),
    ("%{shared}", shared),
    ("%{cc}", config.cc),
    ("%{cxx}", config.cxx),
    ("%{cmake}", config.cmake),
    ("%{configure}", f"env {host_compilers} {config.cmake} -G Ninja"),
    ("%{plugin}", os.path.join(config.binary_dir, "lib", "LanewisePlugin.so")),
    ("%{python}", config.python),
    ("%{runner}", "mlir-runner" + "".join(
        f" -shared-libs={config.llvm_tools_dir}/../lib/libmlir_{name}.so"
        for name in ("runner_utils", "c_runner_utils"))),
    # `%{exits} 2 COMMAND` wants that exit status, and joins stderr to stdout.
    ("%{exits}", """bash -c '"$@" 2>&1; test $? = $0'"""),
]
