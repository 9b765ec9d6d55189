#!/bin/sh
# Under root, the workers change user.
# shellcheck source=tests/e2e/hosts/server.sh
. "$HERE/server.sh"
seq 1000 >page
cat >nginx.conf <<END
daemon off;
worker_processes 2;
pid pid;
events {}
http {
    access_log off;
    client_body_temp_path temp;
    proxy_temp_path temp;
    fastcgi_temp_path temp;
    uwsgi_temp_path temp;
    scgi_temp_path temp;
    server { listen 127.0.0.1:$PORT; root .; }
}
END
serve nginx -p "$PWD" -c nginx.conf -e stderr
await ab "http://127.0.0.1:$PORT/page"
ab -q -n 2000 -c 8 "http://127.0.0.1:$PORT/page" | grep -E '^(Complete|Failed|Non-2xx|HTML)'
count_threads
