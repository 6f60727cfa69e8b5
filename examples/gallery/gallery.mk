GALLERY ?= out/gallery
GALLERY_PYTHON ?= $(if $(shell /usr/bin/python3 -c 'import numpy' 2>&1),python3,/usr/bin/python3)

.PHONY: gallery

gallery: build $(GALLERY)/data.done ## Make the data and the pictures of docs/gallery.md again
	@$(WITH_MPI) examples/gallery/draw.sh bin/oriel $(GALLERY)
	@for picture in docs/images/gallery/*.webp; do \
		ffmpeg -loglevel error -y -i $(GALLERY)/$$(basename $$picture .webp).png -quality 85 $$picture || exit 1; \
	done

$(GALLERY)/data.done: $(wildcard examples/gallery/*.py)
	$(GALLERY_PYTHON) examples/gallery/make_data.py $(GALLERY)
	@touch $@
