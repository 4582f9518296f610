package wire

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
)

// Dial connects to an address, through the proxy that HTTPS_PROXY names unless NO_PROXY covers the address or it is
// this machine's own. Its error is Transient unless the proxy has refused.
func Dial(ctx context.Context, network, address string) (net.Conn, error) {
	proxy, err := proxyFor(address)
	if err != nil {
		return nil, err
	}
	if proxy == nil {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		return conn, plainly(err)
	}
	conn, err := tunnel(ctx, proxy, address)
	if err != nil {
		return nil, fmt.Errorf("the proxy at %s: %w", proxy.Host, err) // the whole URL may hold a password
	}
	return conn, nil
}

// proxyFor returns nil for an address that needs no proxy. httpproxy decides only that: it takes a setting that it cannot
// parse for none, or for another host's name.
func proxyFor(address string) (*url.URL, error) {
	config := httpproxy.FromEnvironment()
	setting := config.HTTPSProxy
	config.HTTPSProxy = "http://proxy.invalid"
	needed, err := config.ProxyFunc()(&url.URL{Scheme: "https", Host: address})
	if setting == "" || needed == nil {
		return nil, err
	}
	if !strings.Contains(setting, "://") {
		setting = "http://" + setting
	}
	proxy, err := url.Parse(setting)
	if err != nil || proxy.Hostname() == "" || strings.Trim(proxy.Path, "/")+proxy.RawQuery+proxy.Fragment != "" {
		// The parser's own error would quote the password.
		return nil, errors.New(`HTTPS_PROXY is not of the form http://USER:PASSWORD@HOST:PORT; in the user and the password, ` +
			`write \ as %5C, / as %2F, # as %23, ? as %3F, % as %25 and a space as %20`)
	}
	return proxy, nil
}

// plainly leaves out the addresses that a network error repeats, and marks it as Transient.
func plainly(err error) error {
	if cause, ok := errors.AsType[*os.SyscallError](err); ok {
		err = cause.Err
	}
	return Transient(err)
}

// tunnel asks an HTTP proxy to connect to an address (RFC 9110, section 9.3.6).
func tunnel(ctx context.Context, proxy *url.URL, address string) (net.Conn, error) {
	dial := new(net.Dialer).DialContext
	switch proxy.Scheme {
	case "http":
	case "https":
		dial = new(tls.Dialer).DialContext
	default:
		return nil, fmt.Errorf("riata supports http and https proxies, and not %s", proxy.Scheme)
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), proxy.Scheme)))
	if _, notTLS := errors.AsType[tls.RecordHeaderError](err); notTLS {
		return nil, errors.New("it does not speak TLS itself; start HTTPS_PROXY with http://")
	}
	if err != nil {
		return nil, plainly(err)
	}
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{"User-Agent": {"riata"}}}
	if proxy.User != nil {
		password, _ := proxy.User.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(proxy.User.Username()+":"+password)))
	}
	if err := Within(ctx, conn, func() error { return askProxy(conn, request) }); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// askProxy may buffer what it reads, since nothing follows the answer until the caller has begun TLS.
func askProxy(conn net.Conn, request *http.Request) error {
	if err := request.Write(conn); err != nil {
		return plainly(err)
	}
	answer, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxGreeting)), request) //nolint:bodyclose // The body is the tunnel.
	if err != nil {
		return plainly(err)
	}
	err = fmt.Errorf("it answered %q", answer.Status)
	switch {
	case answer.StatusCode == http.StatusProxyAuthRequired:
		return fmt.Errorf("%w; %s", err, adviseOnLogin(request, answer))
	case answer.StatusCode >= http.StatusInternalServerError, answer.StatusCode == http.StatusTooManyRequests, answer.StatusCode == http.StatusRequestTimeout:
		return Transient(err)
	case answer.StatusCode >= http.StatusMultipleChoices:
		return fmt.Errorf("%w; it must allow CONNECT to %s", err, request.Host)
	}
	return nil
}

func adviseOnLogin(request *http.Request, answer *http.Response) string {
	methods := answer.Header.Values("Proxy-Authenticate")
	isBasic := func(method string) bool { return strings.Contains(strings.ToLower(method), "basic") }
	switch {
	case methods != nil && !slices.ContainsFunc(methods, isBasic):
		return fmt.Sprintf("it asks for %.40q, and riata supports only basic authentication", methods)
	case request.Header.Get("Proxy-Authorization") != "":
		return "it does not accept the user and password in HTTPS_PROXY"
	}
	return "give a user and password in HTTPS_PROXY, as http://USER:PASSWORD@HOST:PORT"
}

// Within runs an exchange on a connection. If ctx ends first, the error is a Transient os.ErrDeadlineExceeded.
func Within(ctx context.Context, conn net.Conn, exchange func() error) error {
	stop := context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })
	err := exchange()
	if !stop() {
		return Transient(os.ErrDeadlineExceeded)
	}
	return err
}
