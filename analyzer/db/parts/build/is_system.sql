-- Whether `header` is of a compiler, of the system or of a package manager, by its place.
(header GLOB '/usr/include/*' OR header GLOB '/usr/local/include/*' OR header GLOB '/usr/lib*'
 OR header GLOB '/usr/*-*/include/*' OR header GLOB '/include/*' OR header GLOB '/opt/*/include/*'
 OR header GLOB '/nix/store/*' OR header GLOB '*/include/c++/*' OR header GLOB '*/lib*/clang/*/include/*'
 OR header GLOB '*/lib*/gcc/*' OR header GLOB '*/sysroot/*' OR header GLOB '*.sdk/*'
 OR header GLOB '?:/Program Files*' OR header GLOB '*/.conan*/*' OR header GLOB '*/vcpkg_installed/*')
