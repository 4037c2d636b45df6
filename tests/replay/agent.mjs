// An agent on Node's own fetch. It takes a query, and prints its answer.
const tools = [{ type: "function", function: { name: "get_stock", parameters: {} } }];
const messages = [{ role: "user", content: process.argv[2] }];

async function complete() {
  const response = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, {
    method: "POST",
    headers: { authorization: `Bearer ${process.env.OPENAI_API_KEY}` },
    body: JSON.stringify({ model: "model-1", messages, tools, stream: true }),
  });
  if (!response.ok) throw new Error((await response.json()).error.message);
  const message = { role: "assistant", content: "", tool_calls: [] };
  for (const [, data] of (await response.text()).matchAll(/^data: (\{.*)$/gm)) {
    const delta = JSON.parse(data).choices[0]?.delta ?? {};
    message.content += delta.content ?? "";
    for (const call of delta.tool_calls ?? []) {
      if (call.id) message.tool_calls.push(call);
      else message.tool_calls[call.index].function.arguments += call.function.arguments;
    }
  }
  return message;
}

let reply;
while ((reply = await complete()).tool_calls?.length) {
  messages.push(reply);
  for (const call of reply.tool_calls) {
    const { sku } = JSON.parse(call.function.arguments);
    const units = sku === process.env.SOLD_OUT ? 0 : Number(sku.slice(2)) + 10;
    messages.push({ role: "tool", tool_call_id: call.id, content: JSON.stringify({ sku, units }) });
  }
}
process.stdout.write(reply.content);
