# `make deb` builds the packages of debian/ into build/deb/, from a copy of the sources and with the
# system's own flags. `make test-deb` installs them on this machine, tries them, and purges them.

DEB := $(BUILD)/deb
DEB_SOURCE := $(DEB)/source
DEB_COPIED := Makefile LICENSE analyzer debian docs examples format mk scripts spec tests/e2e tui writer

.PHONY: deb test-deb
deb:
	scripts/need-packages deb
	$(RM) -r $(DEB)
	mkdir -p $(DEB_SOURCE)
	cp -a --parents $(DEB_COPIED) $(DEB_SOURCE)
	printf 'passtrace (%s) unstable; urgency=medium\n\n  * Built by make deb.\n\n -- %s  %s\n' \
		$(VERSION) "$$(sed -n 's/^Maintainer: //p' debian/control)" \
		"$$(date -R $${SOURCE_DATE_EPOCH:+-d @$$SOURCE_DATE_EPOCH})" >$(DEB_SOURCE)/debian/changelog
	cat LICENSE debian/linked-in >$(DEB_SOURCE)/debian/copyright
	cd $(DEB_SOURCE) && env -u MAKEFLAGS -u BUILD -u DESTDIR dpkg-buildpackage --build=binary --no-sign
	$(RM) -r $(DEB_SOURCE)
	ls $(DEB)/*.deb

test-deb: deb
	scripts/need-packages test
	$(TEST_ENVIRONMENT) $(PYTHON) tests/run.py tests/e2e/project/real_deb.py
