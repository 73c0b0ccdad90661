source "$(dirname "$0")/../programs.bash"
# Unpacked, because installing Debian's package would start a service on every interface.
if [ ! -x .tools/prometheus/usr/bin/promtool ]; then
    apt-get -o DPkg::Lock::Timeout=600 update -qq
    mkdir -p .tools/prometheus
    (cd .tools/prometheus && apt-get download -qq prometheus && dpkg-deb -x prometheus_*.deb . && rm prometheus_*.deb)
fi
ln -sf "$PWD"/.tools/prometheus/usr/bin/{prometheus,promtool} .tools/bin/
