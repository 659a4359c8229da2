#!/bin/sh
# Installs a program that development needs into the cache, unless it is there,
# and prints what to put in front of PATH:
#
#   PATH="$(scripts/install.sh golangci-lint):$PATH"
#
# Each run installs into a directory of its own and publishes it with one
# symbolic link, so a concurrent or interrupted run never exposes half an install.
set -eu

# An installer fills $prefix and sets $path, or fails so that the next one is tried.

has() { command -v "$1" >/dev/null; }

as_root() {
	if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

from_conda() {
	conda=$(command -v micromamba || command -v mamba || command -v conda) &&
		CONDA_PKGS_DIRS=$prefix/downloads \
			"$conda" create --yes --quiet --prefix "$prefix/conda" --override-channels --channel conda-forge "$@" &&
		path=$prefix/conda/bin
}

# Unpacks Debian packages without installing them, which would start their services.
unpack_debs() (
	mkdir -p "$prefix/downloads" && cd "$prefix/downloads" && apt-get download "$@" || exit
	for deb in *.deb; do
		dpkg-deb --extract "$deb" "$prefix" || exit
	done
)

# Installs the libraries of a Debian package, but only unpacks the package itself.
with_libraries() {
	package=$1
	shift
	has apt-get && as_root apt-get update || return
	# shellcheck disable=SC2046 # One word for each package.
	as_root apt-get install --yes --no-install-recommends $(apt-cache depends --important "$package" | sed -n 's/^ *Depends: \(lib.*\)/\1/p') &&
		unpack_debs "$package" && path=$prefix/bin && mkdir -p "$path" || return
	for program; do ln -s "$prefix/$program" "$path/" || return; done
}

rabbitmq_from_conda() {
	# The wrappers in bin/ would run every broker in one shared directory.
	from_conda "rabbitmq-server=$version" && path=$prefix/conda/lib/rabbitmq/sbin:$path
}

rabbitmq_from_brew() {
	has brew && brew install rabbitmq &&
		erlang=$(brew deps rabbitmq | grep '^erlang') &&
		path=$(brew --prefix rabbitmq)/sbin:$(brew --prefix "$erlang")/bin
}

rabbitmq_from_apt() {
	has apt-get || return
	unpack_rabbitmq_debs || { as_root apt-get update && unpack_rabbitmq_debs; } || return
	erlang=$prefix/usr/lib/erlang
	sed -i "s|ROOTDIR=/usr/lib/erlang|ROOTDIR='$erlang'|" "$erlang/bin/erl" "$erlang"/erts-*/bin/erl &&
		"$erlang/bin/erl" -noinput -eval 'ok = crypto:start(), halt().' &&
		path=$prefix/usr/lib/rabbitmq/bin:$erlang/bin
}

unpack_rabbitmq_debs() {
	# shellcheck disable=SC2046 # One word for each package.
	unpack_debs rabbitmq-server $(apt-cache depends --recurse --important rabbitmq-server | grep '^erlang-[^:]*$')
}

moto_from_conda() { from_conda "moto=$version" flask flask-cors; }

moto_from_pip() {
	has python3 || return
	python3 -m venv "$prefix/venv" || { has apt-get && as_root apt-get install --yes python3-venv && python3 -m venv "$prefix/venv"; } &&
		"$prefix/venv/bin/pip" install --quiet "moto[sqs]==$version" flask flask-cors &&
		path=$prefix/venv/bin
}

postgresql_from_conda() { from_conda "postgresql=$version"; }

postgresql_from_brew() { has brew && brew install "postgresql@$version" && path=$(brew --prefix "postgresql@$version")/bin; }

postgresql_from_apt() {
	has apt-get && as_root apt-get update || return
	server=$(apt-cache depends postgresql | grep -o 'postgresql-[0-9][0-9]*' | head -n 1) &&
		as_root apt-get install --yes libpq5 && unpack_debs "$server" && path=$(echo "$prefix"/usr/lib/postgresql/*/bin)
}

pgbouncer_from_brew() { has brew && brew install pgbouncer && path=$(brew --prefix pgbouncer)/bin; }

pgbouncer_from_apt() { with_libraries pgbouncer usr/sbin/pgbouncer; }

mosquitto_from_conda() { from_conda "mosquitto=$version" && path=$prefix/conda/sbin:$path; }

mosquitto_from_brew() { has brew && brew install mosquitto && path=$(brew --prefix mosquitto)/sbin:$(brew --prefix mosquitto)/bin; }

mosquitto_from_apt() { with_libraries mosquitto usr/sbin/mosquitto usr/bin/mosquitto_passwd; }

mysql_from_conda() { from_conda "mysql-server=$version"; }

mysql_from_brew() { has brew && brew install mysql && path=$(brew --prefix mysql)/bin; }

golangci_lint_from_conda() { from_conda "golangci-lint=$version"; }

golangci_lint_from_go() {
	path=$prefix/bin
	GOBIN=$path go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version"
}

node_from_conda() { from_conda "nodejs=$version"; }

node_from_brew() { has brew && brew install "node@$version" && path=$(brew --prefix "node@$version")/bin; }

chromium_from_apt() {
	# It needs too many libraries to be only unpacked, and starts no service.
	has apt-get && as_root apt-get update && as_root apt-get install --yes --no-install-recommends chromium fonts-dejavu-core &&
		path=$(dirname "$(command -v chromium)")
}

# Ends the script with the directory of a program that is already on PATH.
use_present() {
	dirname "$(command -v "$1")"
	exit
}

install() {
	mkdir -p "$home"
	prefix=$(mktemp -d "$home/install.XXXXXX")
	chmod 755 "$prefix"
	trap '[ "$(readlink "$link")" = "$prefix" ] || rm -rf "$prefix"' EXIT
	trap 'exit 1' HUP INT TERM

	echo "Installing $name into $home"
	for installer in $installers; do
		if "$installer"; then
			rm -rf "$prefix/downloads"
			echo "$path" >"$prefix/path"
			# If another run published first, its install serves as well as this one.
			ln -sn "$prefix" "$link" 2>/dev/null || [ -f "$link/path" ]
			return
		fi
	done
	echo "Cannot install $name. $advice"
	exit 1
}

name=${1:-}
case $name in
rabbitmq)
	version=4.2.5 # Homebrew and apt give the version they have.
	installers="rabbitmq_from_conda rabbitmq_from_brew rabbitmq_from_apt"
	advice="It needs micromamba, mamba, conda, Homebrew or apt-get. Or set BITWEEN_TEST_AMQP_URL to a broker of your own."
	;;
moto)
	version=5.1.22
	installers="moto_from_conda moto_from_pip"
	advice="It needs micromamba, mamba, conda or Python. Or set BITWEEN_TEST_SQS_URL to a moto server of your own."
	;;
postgresql)
	version=15 # The oldest that Bitween supports; apt gives the version it has.
	installers="postgresql_from_conda postgresql_from_brew postgresql_from_apt"
	advice="It needs micromamba, mamba, conda, Homebrew or apt-get. Or set BITWEEN_TEST_POSTGRES_URL to a server of your own."
	;;
pgbouncer)
	version=any
	installers="pgbouncer_from_apt pgbouncer_from_brew"
	advice="It needs Homebrew or apt-get."
	;;
mosquitto)
	version=2.0.20 # Homebrew and apt give the version they have.
	installers="mosquitto_from_conda mosquitto_from_brew mosquitto_from_apt"
	advice="It needs micromamba, mamba, conda, Homebrew or apt-get."
	;;
mysql)
	version=9.6 # Homebrew gives the version it has.
	installers="mysql_from_conda mysql_from_brew"
	advice="It needs micromamba, mamba, conda or Homebrew."
	;;
golangci-lint)
	version=2.12.2
	installers="golangci_lint_from_conda golangci_lint_from_go"
	advice="It needs micromamba, mamba, conda or Go."
	;;
node)
	# The oldest that Vite runs on are 20.19 and 22.12, the first that can require an ES module.
	if has npm && node -e 'process.exit(+!process.features.require_module)' 2>/dev/null; then use_present node; fi
	version=22
	installers="node_from_conda node_from_brew"
	advice="It needs micromamba, mamba, conda or Homebrew. Or put Node.js 20.19 or later on PATH."
	;;
chromium)
	for browser in "${BITWEEN_TEST_BROWSER:-}" chromium; do
		if has "$browser"; then use_present "$browser"; fi
	done
	version=any
	installers="chromium_from_apt"
	advice="It needs apt-get. Or set BITWEEN_TEST_BROWSER to the path of Chrome or Chromium."
	;;
*)
	echo "usage: $0 rabbitmq|moto|postgresql|pgbouncer|mosquitto|mysql|golangci-lint|node|chromium" >&2
	exit 2
	;;
esac

home=${BITWEEN_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/bitween}/$name
# These give up root or refuse to run as root, and no other user can read root's home.
case $(id -u):$name in 0:postgresql | 0:pgbouncer | 0:mosquitto) home=${BITWEEN_CACHE:-/var/cache/bitween}/$name ;; esac
case $home in /*) ;; *) home=$PWD/$home ;; esac
link=$home/pin-$version

[ -f "$link/path" ] || install >&2
cat "$link/path"
