# Read by the zsh of `envgen shell`, which then goes on to the user's own start-up files.
if [ -n "${_ENVGEN_ZDOTDIR-}" ]; then ZDOTDIR=$_ENVGEN_ZDOTDIR; else unset ZDOTDIR; fi
unset _ENVGEN_ZDOTDIR
# Those may reset PATH, so activation waits until just before the first prompt.
sched +0 'eval "$_ENVGEN_CODE"; unset _ENVGEN_CODE'
[ ! -f "${ZDOTDIR:-${HOME-}}/.zshenv" ] || . "${ZDOTDIR:-${HOME-}}/.zshenv"
