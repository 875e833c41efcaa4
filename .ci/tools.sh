# Finds or installs the programs that .ci/run needs. Sourced, not run.
# They are kept outside the checkout, in QDESK_CI_CACHE or the user's cache folder.

cache=${QDESK_CI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/qdesk-ci}
lint_version=2.12.2
old_nats_version=2.10.29

# conda_install DIR SPEC... installs from conda-forge, over whatever a broken run left.
conda_install() {
	local dir=$1
	shift
	command -v micromamba >/dev/null || return 1
	rm -rf "$dir"
	mkdir -p "$cache"
	micromamba create --yes --quiet --prefix "$dir" --override-channels --channel conda-forge "$@"
}

# find_linter sets linter. The folder's name pins the version, which conda-forge's build does not report.
find_linter() {
	local dir=$cache/golangci-lint-$lint_version
	linter=$dir/bin/golangci-lint
	"$linter" version >/dev/null 2>&1 ||
		conda_install "$dir" "golangci-lint==$lint_version" ||
		GOBIN=$dir/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$lint_version"
}

# find_program PROGRAM DEBIAN CONDA puts it on the PATH: from Debian's package where we may install that,
# or else from conda-forge's.
find_program() {
	local dir=$cache/$3
	command -v "$1" >/dev/null && return
	if [ ! -x "$dir/bin/$1" ]; then
		if [ "$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq --no-install-recommends "$2"; then
			return
		fi
		conda_install "$dir" "$3"
	fi
	PATH=$PATH:$dir/bin
}

# find_old_nats exports QDESK_TEST_OLD_NATS: Debian's server, unpacked since installing would start it, and 2.10.
find_old_nats() {
	local debian=$cache/nats-debian built=$cache/nats-$old_nats_version
	if ! "$debian/usr/sbin/nats-server" -v >/dev/null 2>&1; then
		rm -rf "$debian"
		mkdir -p "$debian"
		(cd "$debian" && { apt-get download -qq nats-server || { apt-get update -qq && apt-get download -qq nats-server; }; } &&
			dpkg-deb -x nats-server_*.deb .)
	fi
	"$built/nats-server" -v >/dev/null 2>&1 ||
		GOBIN=$built go install "github.com/nats-io/nats-server/v2@v$old_nats_version"
	export QDESK_TEST_OLD_NATS=$debian/usr/sbin/nats-server:$built/nats-server
}

# try_moto PROGRAM LOG starts moto on a loopback port that the system picks, and reads the port from its log.
try_moto() {
	command -v "$1" >/dev/null || return 1
	: >"$2"
	AWS_EC2_METADATA_DISABLED=true PYTHONUNBUFFERED=1 "$1" -H 127.0.0.1 -p 0 >"$2" 2>&1 &
	moto_pid=$!
	local deadline=$((SECONDS + 90))
	while ((SECONDS < deadline)) && kill -0 "$moto_pid" 2>/dev/null; do
		if [[ $(<"$2") =~ Running\ on\ (http://127\.0\.0\.1:[0-9]+) ]]; then
			export QDESK_TEST_MOTO=${BASH_REMATCH[1]}
			return
		fi
		sleep 0.2
	done
	echo "$1 did not start:" >&2
	tail -n 5 "$2" >&2
	stop_moto
	return 1
}

# start_moto LOG exports QDESK_TEST_MOTO.
start_moto() {
	local cached=$cache/moto/bin/moto_server
	try_moto moto_server "$1" || try_moto "$cached" "$1" ||
		{ conda_install "$cache/moto" 'moto>=5.1' && try_moto "$cached" "$1"; } ||
		{ echo "no moto: install moto_server, or micromamba to fetch it" >&2 && return 1; }
}

stop_moto() {
	[[ -n ${moto_pid:-} ]] || return 0
	kill "$moto_pid" 2>/dev/null || true
	wait "$moto_pid" 2>/dev/null || true
	moto_pid=
}
