#!/usr/bin/env bash
# Builds a release into dist/. `make dist` runs it with the version and the linker's flags,
# and then any targets, such as linux/amd64, in place of all six.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
version=${1:?there is no version outside a git checkout; run make dist VERSION=v1.2.3}
ldflags=$2
targets=("${@:3}")
((${#targets[@]})) || targets=({linux,darwin,windows}/{amd64,arm64})
umask 022
export CGO_ENABLED=0

# Debian wants a digit first and no hyphen. An untagged commit sorts below every release.
deb_version=${version#v}
[[ $deb_version =~ ^[0-9]+\. ]] || deb_version=0~$deb_version
deb_version=${deb_version//-/+}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

binary() {
	local name=dist/qdesk_${version}_$1_$2
	[[ $1 != windows ]] || name+=.exe
	echo "$name"
}

deb() {
	local arch=$1 root=$work/$1
	mkdir -p "$root"/{DEBIAN,usr/bin,usr/lib/systemd/system,usr/share/doc/qdesk}
	cp "$(binary linux "$arch")" "$root/usr/bin/qdesk"
	cp packaging/qdesk.service "$root/usr/lib/systemd/system/"
	cp -R README.md CHANGELOG.md docs examples "$root/usr/share/doc/qdesk/"
	"${GO:-go}" run -trimpath ./packaging/share "$root/usr/share" "$version" "$(git log -1 --format=%cs 2>/dev/null || date +%F)"
	gzip -9n "$root"/usr/share/man/man1/*.1
	cat >"$root/DEBIAN/control" <<-END
		Package: qdesk
		Version: $deb_version
		Architecture: $arch
		Maintainer: The qdesk project
		Installed-Size: $(du -sk "$root/usr" | cut -f1)
		Section: admin
		Priority: optional
		Recommends: ca-certificates
		Description: terminal console for the person on call for messaging
		 Watches and repairs Amazon SQS and SNS, IBM MQ, TIBCO Rendezvous and NATS.
	END
	dpkg-deb --root-owner-group -Zgzip --build "$root" "dist/qdesk_${deb_version}_$arch.deb"
}

rm -rf dist
mkdir dist
for target in "${targets[@]}"; do
	os=${target%/*} arch=${target#*/}
	echo "building $target"
	GOOS=$os GOARCH=$arch "${GO:-go}" build -trimpath -ldflags "$ldflags" -o "$(binary "$os" "$arch")" .
	[[ $os == linux ]] || continue
	if command -v dpkg-deb >/dev/null; then
		deb "$arch"
	else
		echo "dpkg-deb is not installed, so no .deb was made" >&2
	fi
done

cd dist
if command -v sha256sum >/dev/null; then sha256sum qdesk_*; else shasum -a 256 qdesk_*; fi >SHA256SUMS
