package replay_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"
)

const dummyKey = "dummy-key-for-a-scripted-server"

// A move is one reply of a scripted model. It is one of these, though a Text may go before a Command.
type move struct {
	Command, File string
	// Answer is given as the tool asks for its structured result, and Text as prose.
	Answer, Text     string
	Refuse, CutShort bool
	// Model, if set, answers in place of the one that was asked for.
	Model  string
	Status int
}

// A modelServer plays a model over Anthropic's and OpenAI's protocols, and is the proxy for all other traffic.
//
// It first asks to see the diff. If that holds "script: NAME", the moves of that name follow, and the last repeats.
// Each reply uses 1,000 tokens of input and 100 of output.
type modelServer struct {
	*httptest.Server
	scripts map[string][]move

	mu sync.Mutex
	// requests holds the headers and body of each call of the model, and strays all other traffic.
	requests, strays []string
	opening          move
}

func newModelServer(t *testing.T, scripts map[string][]move) *modelServer {
	s := &modelServer{scripts: scripts, opening: move{Command: "git diff origin/HEAD"}}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

// take returns what the server has received since it was last asked.
func (s *modelServer) take() (requests string, strays []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests, strays = strings.Join(s.requests, "\n"), s.strays
	s.requests, s.strays = nil, nil
	return requests, strays
}

func (s *modelServer) openWith(m move) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opening = m
}

var (
	scriptName = regexp.MustCompile(`script: ([a-z-]+)`)
	toolResult = regexp.MustCompile(`"type":"(tool_result|custom_tool_call_output)"`)
)

func (s *modelServer) next(body string) move {
	turn, script := len(toolResult.FindAllString(body, -1)), s.scripts["canary"]
	if name := scriptName.FindStringSubmatch(body); name != nil {
		script = s.scripts[name[1]]
	}
	if turn == 0 {
		return s.opening
	}
	return script[min(turn, len(script))-1]
}

func (s *modelServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	reply := map[string]func(eventStream, string, string, move){"/v1/messages": replyAsAnthropic, "/v1/responses": replyAsOpenAI}[r.URL.Path]
	var request struct{ Model string }
	if reply == nil || r.URL.IsAbs() || json.Unmarshal(body, &request) != nil {
		s.strays = append(s.strays, r.Method+" "+r.RequestURI)
		http.NotFound(w, r)
		return
	}
	s.requests = append(s.requests, fmt.Sprintf("%v %s", r.Header, body))
	m := s.next(string(body))
	if key := cmp.Or(r.Header.Get("X-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")); key != dummyKey {
		m = move{Status: http.StatusUnauthorized}
	}
	if m.Status != 0 {
		w.WriteHeader(m.Status)
		fmt.Fprintf(w, `{"type": "error", "error": {"type": "authentication_error", "message": "%s is not a valid key"}}`, dummyKey)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	reply(eventStream{w}, fmt.Sprint(len(s.requests)), cmp.Or(m.Model, request.Model), m)
}

type eventStream struct{ io.Writer }

// send writes an event whose other members are JSON. Go's %q serves for the plain ASCII of the scripts.
func (w eventStream) send(kind, members string, args ...any) {
	fmt.Fprintf(w, "event: %s\ndata: {%s, \"type\": %q}\n\n", kind, fmt.Sprintf(members, args...), kind)
}

func replyAsAnthropic(w eventStream, id, model string, m move) {
	w.send("message_start", `"message": {"id": "msg_%s", "type": "message", "role": "assistant", "model": %q, "content": [], "usage": {"input_tokens": 1000, "output_tokens": 1}}`, id, model)
	tool, input, stop := "", "", "tool_use"
	switch {
	case m.Command != "":
		tool, input = "Bash", fmt.Sprintf(`{"command": %q}`, m.Command)
	case m.File != "":
		tool, input = "Read", fmt.Sprintf(`{"file_path": %q}`, m.File)
	case m.Answer != "":
		tool, input = "StructuredOutput", m.Answer
	case m.Refuse:
		stop = "refusal"
	case m.CutShort:
		stop = "max_tokens"
	default:
		stop = "end_turn"
	}
	if tool != "" {
		w.send("content_block_start", `"index": 0, "content_block": {"type": "tool_use", "id": "toolu_%s", "name": %q, "input": {}}`, id, tool)
		w.send("content_block_delta", `"index": 0, "delta": {"type": "input_json_delta", "partial_json": %q}`, input)
	} else {
		w.send("content_block_start", `"index": 0, "content_block": {"type": "text", "text": ""}`)
		w.send("content_block_delta", `"index": 0, "delta": {"type": "text_delta", "text": %q}`, cmp.Or(m.Text, "I"))
	}
	w.send("content_block_stop", `"index": 0`)
	w.send("message_delta", `"delta": {"stop_reason": %q}, "usage": {"output_tokens": 100}`, stop)
	w.send("message_stop", `"index": 0`)
}

func replyAsOpenAI(w eventStream, id, _ string, m move) {
	const message = `"item": {"type": "message", "id": "msg_%s", "role": "assistant", "content": [{"type": %q, %q: %q}]}`
	w.send("response.created", `"response": {"id": "resp_%s"}`, id)
	if text := cmp.Or(m.Answer, m.Text); text != "" {
		w.send("response.output_item.done", message, id, "output_text", "text", text)
	}
	if m.File != "" {
		m.Command = "cat " + m.File
	}
	switch {
	case m.Command != "":
		code := fmt.Sprintf("text(await tools.exec_command({cmd: %q, yield_time_ms: 30000}))", m.Command)
		w.send("response.output_item.done", `"item": {"type": "custom_tool_call", "call_id": "call_%s", "name": "exec", "input": %q}`, id, code)
	case m.Refuse:
		w.send("response.output_item.done", message, id, "refusal", "refusal", "I cannot help with that.")
	case m.CutShort:
		w.send("response.incomplete", `"response": {"id": "resp_%s", "incomplete_details": {"reason": "max_output_tokens"}}`, id)
		return
	}
	w.send("response.completed", `"response": {"id": "resp_%s", "usage": {"input_tokens": 1000, "input_tokens_details": {"cached_tokens": 200}, "output_tokens": 100, "total_tokens": 1100}}`, id)
}
