# scripts/cross arm64
gather_needs() {
  install_packages g++-aarch64-linux-gnu qemu-user
  [ ! -f "$needs/lib/libz.a" ] || return 0
  fetch arm64 download zlib1g-dev
  dpkg-deb --extract "$work"/apt/zlib1g-dev_*.deb "$work/apt/zlib"
  cp "$work"/apt/zlib/usr/include/*.h "$needs/include"
  install -D -m 644 "$work/apt/zlib/usr/lib/aarch64-linux-gnu/libz.a" -t "$needs/lib"
}

build_and_test() {
  build_gimbal -DBUILD_SHARED_LIBS=OFF -DGIMBAL_BACKENDS="cpu;check" -DCMAKE_DISABLE_FIND_PACKAGE_Bullet=ON \
    -DGIMBAL_STB_INCLUDE_DIR=NO -DGIMBAL_BENCHMARKS=OFF
  cd "$work"
  run=(qemu-aarch64 -L /usr/aarch64-linux-gnu) gimbal=gimbal/bin/gimbal
  test_computing ""
}
