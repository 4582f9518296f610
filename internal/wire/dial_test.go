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
			w.Header().Set("Proxy-Authenticate", "NTLM")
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
		{"http://ann:wrong@", http.StatusOK, "does not accept the user and password", false},
		{"http://" + credentials, http.StatusProxyAuthRequired, `asks for ["NTLM"]`, false},
		{credentials, http.StatusTooManyRequests, "429 Too Many Requests", true},
		{"https://" + credentials, http.StatusOK, "start HTTPS_PROXY with http://", false},
		{"socks5://" + credentials, http.StatusOK, "and not socks5", false},
	} {
		setProxy(t, c.prefix+useProxy(t, c.status))
		_, err := Dial(t.Context(), "tcp", "relay.invalid:443")
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "ann") || IsTransient(err) != c.transient {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestAMalformedProxyIsNeitherIgnoredNorQuoted(t *testing.T) {
	t.Setenv("NO_PROXY", "near.invalid")
	t.Setenv("no_proxy", "near.invalid")
	for _, login := range []string{`ward\ann:secret`, "ann:secret#1", "ann:secret%", "ann:123/secret", "ann:123?secret", "ann:a secret"} {
		setProxy(t, "http://"+login+"@proxy.invalid:3128")
		proxy, err := proxyFor("relay.invalid:443")
		if err == nil || !strings.Contains(err.Error(), "HTTPS_PROXY is not of the form") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gave the proxy %v and the error %v", login, proxy, err)
		}
		if proxy, err := proxyFor("near.invalid:443"); proxy != nil || err != nil {
			t.Errorf("%s kept a host that needs no proxy from being called: %v", login, err)
		}
	}
	setProxy(t, "http://ward%5Cann:secret%231@proxy.invalid:3128/")
	if proxy, err := proxyFor("relay.invalid:443"); err != nil || proxy.User.Username() != `ward\ann` || proxy.Host != "proxy.invalid:3128" {
		t.Errorf("got the proxy %v and the error %v", proxy, err)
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
