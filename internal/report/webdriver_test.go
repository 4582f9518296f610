package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// A browser is one tab, driven by WebDriver BiDi (https://w3c.github.io/webdriver-bidi/). It prefers a dark
// theme, and can look up no host.
type browser struct {
	name, tab, downloads string
	socket               *websocket.Conn
	calls                int
}

type object = map[string]any

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve starts a program for the length of the test, and returns the local port that it announces.
func serve(t *testing.T, announcement, program string, args ...string) string {
	command := exec.Command(program, args...)
	command.Env = append(os.Environ(), "HOME="+t.TempDir())
	output, err := command.StdoutPipe()
	check(t, err)
	command.Stderr = command.Stdout
	check(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if found := regexp.MustCompile(announcement + `(\d+)`).FindStringSubmatch(lines.Text()); found != nil {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return found[1]
		}
	}
	t.Fatalf("%s named no port", program)
	return ""
}

func startChromium(t *testing.T) *browser {
	flags := append(strings.Fields(`--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update
		--disable-sync --hide-scrollbars --blink-settings=preferredColorScheme=0`), "--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir="+t.TempDir())
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	port := serve(t, "successfully on port ", "chromedriver", "--port=0")
	request, err := json.Marshal(object{"capabilities": object{"alwaysMatch": object{"webSocketUrl": true, "goog:chromeOptions": object{"args": flags}}}})
	check(t, err)
	response, err := http.Post("http://127.0.0.1:"+port+"/session", "application/json", bytes.NewReader(request))
	check(t, err)
	defer response.Body.Close()
	var session struct {
		Value struct{ SessionID, Message string }
	}
	check(t, json.NewDecoder(response.Body).Decode(&session))
	if session.Value.SessionID == "" {
		t.Fatal(session.Value.Message)
	}
	b := connect(t, "chromium", "ws://127.0.0.1:"+port+"/session/"+session.Value.SessionID)
	return b.openTab(t)
}

func startFirefox(t *testing.T) *browser {
	profile := t.TempDir()
	check(t, os.WriteFile(filepath.Join(profile, "user.js"), []byte(`user_pref("network.dns.disabled", true);
		user_pref("layout.css.prefers-color-scheme.content-override", 0);
		user_pref("browser.download.alwaysOpenPanel", false);
		user_pref("browser.download.viewableInternally.enabledTypes", "");`), 0o644))
	port := serve(t, "listening on ws://127.0.0.1:", "firefox-esr", "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0")
	b := connect(t, "firefox", "ws://127.0.0.1:"+port+"/session")
	b.call(t, "session.new", object{"capabilities": object{}}, nil)
	return b.openTab(t)
}

func connect(t *testing.T, name, address string) *browser {
	socket, _, err := websocket.Dial(t.Context(), address, nil)
	check(t, err)
	socket.SetReadLimit(-1)
	return &browser{name: name, socket: socket, downloads: t.TempDir()}
}

func (b *browser) openTab(t *testing.T) *browser {
	var tab struct{ Context string }
	b.call(t, "browsingContext.create", object{"type": "tab"}, &tab)
	b.tab = tab.Context
	b.call(t, "browser.setDownloadBehavior", object{"downloadBehavior": object{"type": "allowed", "destinationFolder": b.downloads}}, nil)
	return b
}

// quit closes the browser, and waits until it has hung up.
func (b *browser) quit(t *testing.T) {
	err := wsjson.Write(t.Context(), b.socket, object{"id": 0, "method": "browser.close", "params": object{}})
	for err == nil {
		_, _, err = b.socket.Read(t.Context())
	}
}

func (b *browser) call(t *testing.T, method string, params object, result any) {
	t.Helper()
	b.calls++
	check(t, wsjson.Write(t.Context(), b.socket, object{"id": b.calls, "method": method, "params": params}))
	var reply struct {
		ID             int
		Error, Message string
		Result         json.RawMessage
	}
	for reply.ID != b.calls {
		check(t, wsjson.Read(t.Context(), b.socket, &reply))
	}
	if reply.Error != "" {
		t.Fatalf("%s: %s: %s", method, reply.Error, reply.Message)
	}
	if result != nil {
		check(t, json.Unmarshal(reply.Result, result))
	}
}

// A tab is a browser as one test uses it, at a width in pixels.
type tab struct {
	*browser
	*testing.T
	width int
}

func (b tab) do(method string, params object, result any) {
	b.Helper()
	params["context"] = b.tab
	b.call(b.T, method, params, result)
}

func (b tab) open(page string) {
	b.Helper()
	path := filepath.Join(b.TempDir(), "report.html")
	check(b.T, os.WriteFile(path, []byte(page), 0o644))
	b.do("browsingContext.setViewport", object{"viewport": object{"width": b.width, "height": 850}}, nil)
	b.do("browsingContext.navigate", object{"url": "file://" + path, "wait": "complete"}, nil)
}

// helpers are in scope for every expression.
const helpers = `const all = selector => [...document.querySelectorAll(selector)].filter(node => node.getClientRects().length),
	one = selector => all(selector)[0], box = node => node.getBoundingClientRect(),
	ink = node => { const range = new Range(); range.selectNodeContents(node); return box(range); };`

// ask returns the value of a JavaScript expression.
func ask[T any](b tab, format string, args ...any) (value T) {
	b.Helper()
	var reply struct {
		Result           struct{ Value string }
		ExceptionDetails struct{ Text string }
	}
	source := "(() => {" + helpers + "return JSON.stringify((" + fmt.Sprintf(format, args...) + ") ?? null)})()"
	b.call(b.T, "script.evaluate", object{"expression": source, "target": object{"context": b.tab}, "awaitPromise": false}, &reply)
	if reply.ExceptionDetails.Text != "" {
		b.Fatal(reply.ExceptionDetails.Text, " in ", fmt.Sprintf(format, args...))
	}
	check(b.T, json.Unmarshal([]byte(reply.Result.Value), &value))
	return value
}

// texts returns the text of each element that matches and is displayed.
func (b tab) texts(selector string) []string {
	b.Helper()
	return ask[[]string](b, `all(%q).map(node => (node.innerText ?? node.textContent).replace(/\s+/g, " ").replace(/[\u2068\u2069]/g, "").trim())`, selector)
}

func (b tab) text(selector string) string { return strings.Join(b.texts(selector), "\n") }

func (b tab) click(selector string) {
	b.Helper()
	at := ask[[2]int](b, `(node => {
		node.scrollIntoView({block: "center"});
		const {x, y, width, height} = node.getClientRects()[0];
		return [x + width / 2, y + height / 2].map(Math.round);
	})(one(%q))`, selector)
	b.do("input.performActions", object{"actions": []object{{"type": "pointer", "id": "mouse", "actions": []object{
		{"type": "pointerMove", "x": at[0], "y": at[1]}, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0},
	}}}}, nil)
}

// write replaces the text of a field, key by key.
func (b tab) write(selector, text string) {
	b.Helper()
	b.click(selector)
	ask[any](b, `one(%q).select()`, selector)
	var keys []object
	for _, key := range text {
		keys = append(keys, object{"type": "keyDown", "value": string(key)}, object{"type": "keyUp", "value": string(key)})
	}
	b.do("input.performActions", object{"actions": []object{{"type": "key", "id": "keyboard", "actions": keys}}}, nil)
}

// capture returns the file that a command makes, such as a picture.
func (b tab) capture(method string, params object) []byte {
	b.Helper()
	var file struct{ Data []byte }
	b.do(method, params, &file)
	return file.Data
}
