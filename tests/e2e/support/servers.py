"""Stock servers on the loopback interface."""

import socket

import harness

PATH = "/usr/bin:/usr/sbin:/bin:/sbin"
NGINX = """daemon off; worker_processes {workers}; pid pid; events {{}}
http {{
    access_log off; client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    server {{ listen 127.0.0.1:{port}; return 200 "{body}"; }}
}}"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def await_server(port):
    def connects():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0
    harness.wait_for(connects, "the server")


def redis_command(port):
    return ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]


def nginx_command(directory, port, workers, body):
    (directory / "nginx.conf").write_text(NGINX.format(port=port, workers=workers, body=body))
    return ["nginx", "-p", directory, "-c", "nginx.conf", "-e", "stderr"]
