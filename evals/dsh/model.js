// A model server that follows a script.

/** Each step takes the latest tool result's text and the request, and gives `[tool, arguments]` or the final words. */
export function scriptedModel(site, steps) {
  const requests = [];
  site.route(
    async (request, response) => {
      const body = JSON.parse(request.body);
      const results = body.messages.filter(({ role }) => role === 'tool');
      // dsh also asks for a title, without tools.
      if (body.tools) requests.push(body);
      const step = body.tools ? await steps[results.length](results.at(-1)?.content, body) : 'A title';
      const call = {
        index: 0,
        id: `call${results.length}`,
        type: 'function',
        function: { name: step[0], arguments: JSON.stringify(step[1]) },
      };
      const [delta, reason] =
        typeof step === 'string' ? [{ content: step }, 'stop'] : [{ tool_calls: [call] }, 'tool_calls'];
      const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };
      const events = [
        { choices: [{ index: 0, delta }] },
        { choices: [{ index: 0, delta: {}, finish_reason: reason }], usage },
      ];
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      response.end(
        [...events.map((event) => JSON.stringify(event)), '[DONE]'].map((data) => `data: ${data}\n\n`).join(''),
      );
    },
    { path: '/chat/completions' },
  );
  return requests;
}
