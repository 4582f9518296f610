// Command connect is an HTTP proxy for tests. It allows CONNECT to one address, asks for a password, and adds a delay.
package main

import (
	"flag"
	"io"
	"log"
	"net/http"
	"time"

	"example.com/riata/federate/internal/harness"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:3128", "where to listen")
	allowed := flag.String("allow", "", "the one HOST:PORT that may be reached")
	password := flag.String("password", "", "the password of any user")
	delay := flag.Duration("delay", 0, "the delay in each direction")
	flag.Parse()
	handle := func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Authorization", r.Header.Get("Proxy-Authorization"))
		_, given, _ := r.BasicAuth()
		switch {
		case given != *password:
			w.WriteHeader(http.StatusProxyAuthRequired)
		case r.Method != http.MethodConnect || r.Host != *allowed:
			w.WriteHeader(http.StatusForbidden)
		default:
			conn, _, err := http.NewResponseController(w).Hijack()
			if err != nil {
				return
			}
			_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
			harness.Forward(conn, *allowed, *delay)
		}
	}
	server := http.Server{Addr: *listen, Handler: http.HandlerFunc(handle), ReadHeaderTimeout: time.Minute}
	log.Fatal(server.ListenAndServe())
}
