# shellcheck shell=bash
# Completion for evotrade. The build appends the words of these tables.
declare -gA _evotrade_flags _evotrade_choices

_evotrade() {
    local current=$2 previous=$3 command=${COMP_WORDS[1]} words=
    if [[ $COMP_CWORD -eq 1 || $command == help ]]; then
        words="${!_evotrade_flags[*]} --help --version"
    elif [[ $previous == --* && -n ${_evotrade_choices[$previous]:-} ]]; then
        words=${_evotrade_choices[$previous]}
    elif [[ $current == -* ]]; then
        words=${_evotrade_flags[$command]:-}
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _evotrade evotrade evotrade-mpi
