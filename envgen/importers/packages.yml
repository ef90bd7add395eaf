# What `import` knows about package names. Patterns match a whole Conda name, in lower case.

# Exist only on another system, or only as part of the `defaults` channel's own toolchain. Always dropped.
foreign:
- '_.*|vc|vs20\d\d_runtime|vc14_runtime|ucrt|icc_rt|m2w64-.*|m2-.*|msys2-conda-epoch|wincertstore|win_inet_pton'
- 'pywin32(-ctypes)?|pywinpty|winpty|menuinst|console_shortcut|powershell_shortcut|python\.app|appnope|appscript'
- 'libcxx(abi)?|libgcc(-ng)?|libstdcxx(-ng)?|libgfortran(-ng|\d)?|libgomp|ld_impl_.*|python_abi'
- 'numpy-base|mkl[-_](fft|random|service|umath)|intel-openmp|anaconda(-.*)?|tensorflow-base'

# Libraries that other packages bring in. A full export lists them, but nobody asked for them.
low-level:
- 'lib(?!rosa$|cst$|tmux$|sass$|pysal$|clang$|faiss).*|xorg-.*|font-.*|fonts-.*|aws-(c-.*|checksums|sdk-cpp|crt-cpp)'
- 'blas|openblas|blas-devel|mkl|mkl-(devel|include)|tbb|llvm-openmp|ca-certificates|openssl|tzdata|pytorch-mutex'
- 'bzip2|xz(-.*)?|zlib(-ng)?|zstd|lz4-c|lzo|snappy|blosc|c-blosc2|brotli(-bin)?|readline|ncurses|sqlite|tk|krb5|keyutils'
- 'expat|pcre2?|icu|glib(-tools)?|gettext|dbus|yaml|zeromq|c-ares|re2|abseil-cpp|grpc-cpp|gmp|mpfr|mpc|nettle|gnutls'
- 'jpeg|jasper|giflib|lcms2|lerc|openjpeg|charls|jxrlib|freetype|fontconfig|cairo|pixman|pango|harfbuzz|fribidi|graphite2'
- 'hdf[45]|lame|openh264|x26[45]|gstreamer|gst-plugins-.*|qt|qt-(main|webengine)|qtwebkit|sip|nspr|nss|alsa-lib'
- 'pthread-stubs|setuptools|wheel|pip|ninja-base'

# Names that make a list of `name=version` rows one for conda, and that no pip can install.
conda-only: [python, cudatoolkit, cudnn, pytorch, cpuonly]

# Rows that `pip freeze` prints but no index has.
not-on-pypi: ['pkg[-_]resources|mkl[-_](fft|random|service)|conda(-.*)?|anaconda-.*|navigator-updater']
windows-only-on-pypi: ['pywin32|pywinpty|pypiwin32|wincertstore|tensorflow-intel']
macos-only-on-pypi: ['appnope|pyobjc.*|tensorflow-(macos|metal)']

# Channels that mean "whatever came with my Conda".
default-channels: ['defaults|anaconda|main|free|(.*/)?pkgs/(main|free|r|msys2|pro)']
