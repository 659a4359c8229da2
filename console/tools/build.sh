#!/bin/sh
# Makes the API's types and dist. With --check it makes them elsewhere, and fails if those here differ.
set -eu

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

go run ./openapi >"$work/openapi.json"
openapi-typescript "$work/openapi.json" --default-non-nullable=false --output "$work/schema.d.ts" >/dev/null
NODE_ENV=production vite build --logLevel warn --outDir "$work/dist" --emptyOutDir

if [ "${1:-}" != --check ]; then
	mv "$work/schema.d.ts" src/api/
	rm -rf dist
	mv "$work/dist" dist
elif ! diff -q "$work/schema.d.ts" src/api/schema.d.ts || ! diff -qr "$work/dist" dist; then
	echo "The console's types or build are stale. Run make console, and commit the result." >&2
	exit 1
fi
