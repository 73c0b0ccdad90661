source "$(dirname "$0")/../programs.bash"
# Unpacked, because installing Debian's packages would start their services.
debian libc-ares2 libevent-2.1-7 libpam0g libpcre2-8-0 libssl3 libsystemd0
for program in nginx pgbouncer; do
    if [ ! -x ".tools/$program/usr/sbin/$program" ]; then
        apt-get -o DPkg::Lock::Timeout=600 update -qq
        mkdir -p ".tools/$program"
        (cd ".tools/$program" && apt-get download -qq "$program" && dpkg-deb -x ./*.deb . && rm ./*.deb)
    fi
    ln -sf "$(realpath ".tools/$program/usr/sbin/$program")" .tools/bin/
done
