package wire

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// useProxy starts a proxy that connects to nothing, and greets the tunnels that it allows. It returns its host.
func useProxy(t *testing.T, status int) string {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Authorization", r.Header.Get("Proxy-Authorization"))
		if user, password, _ := r.BasicAuth(); user != "ann" || password != "se:cr@t" {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		if status != http.StatusOK {
			w.WriteHeader(status)
			return
		}
		conn, in, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		_, _ = io.WriteString(conn, "HTTP/1.1 200 Connection established\r\n\r\n")
		_, _ = in.ReadByte()
		_, _ = io.WriteString(conn, r.Method+" "+r.Host)
	}))
	t.Cleanup(proxy.Close)
	for _, name := range []string{"https_proxy", "no_proxy", "NO_PROXY"} {
		t.Setenv(name, "")
	}
	return proxy.Listener.Addr().String()
}

func setProxy(t *testing.T, url string) {
	t.Setenv("https_proxy", url)
	t.Setenv("HTTPS_PROXY", url)
}

const credentials = "ann:se%3Acr%40t@"

func TestDialAsksTheProxyByName(t *testing.T) {
	setProxy(t, "http://"+credentials+useProxy(t, http.StatusOK))
	conn, err := Dial(t.Context(), "tcp", "relay.invalid:443")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_, _ = io.WriteString(conn, "?")
	if got, _ := io.ReadAll(conn); string(got) != "CONNECT relay.invalid:443" {
		t.Errorf("the tunnel said %q", got)
	}
}

func TestAProxysRefusalIsExplained(t *testing.T) {
	for _, c := range []struct {
		prefix    string
		status    int
		want      string
		transient bool
	}{
		{"http://", http.StatusOK, "give a user and password in HTTPS_PROXY", false},
		{"http://" + credentials, http.StatusForbidden, "it must allow CONNECT to relay.invalid:443", false},
		{"http://" + credentials, http.StatusBadGateway, "502 Bad Gateway", true},
		{"socks5://" + credentials, http.StatusOK, "and not socks5", false},
	} {
		setProxy(t, c.prefix+useProxy(t, c.status))
		_, err := Dial(t.Context(), "tcp", "relay.invalid:443")
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "ann") || IsTransient(err) != c.transient {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestLoopbackNeedsNoProxy(t *testing.T) {
	host := useProxy(t, http.StatusForbidden)
	setProxy(t, "http://"+host)
	conn, err := Dial(t.Context(), "tcp", host)
	if err != nil {
		t.Fatal(err)
	}
	conn.Close()
}
