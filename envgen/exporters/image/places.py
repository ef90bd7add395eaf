"""Where things are, in a build folder, in the stages that build an image, and in the image."""

BASE_IMAGE = "debian:bookworm-slim"
# Where envgen runs. Debian 13's glibc refuses the executable stack that some older wheels ask for.
TOOL_IMAGE = "python:3.12-slim-bookworm"

# In the build folder: what becomes `TOOL`, and what becomes `ROOT`.
TOOL_FOLDER = "tool"
PROJECT_FOLDER = "project"

PREFIX = "/opt/env"
# What `${ENVGEN_PROJECT_ROOT}` stands for.
ROOT = "/opt/project"
ACTIVATION_SCRIPT = f"{PREFIX}/etc/envgen-image.sh"
# GKE mounts the driver here, and leaves it to the image to look there.
DRIVER_LIBRARIES = ("/usr/local/nvidia/lib", "/usr/local/nvidia/lib64")
DRIVER_PROGRAMS = "/usr/local/nvidia/bin"

# These are in no finished image.
TOOL = "/opt/tool"
TOOL_VENV = "/opt/venv"
CACHE = "/opt/cache"
LAYERS = "/opt/layers"
# The name of the lock in `ROOT`.
LOCK_NAME = "env"
