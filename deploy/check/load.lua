-- wrk's script: new keys, with bodies of the size that is its argument. It prints how the requests ended.
local threads, counter, run, body = {}, 0, nil, nil
created, refused, other = 0, 0, 0

function setup(thread) threads[#threads + 1] = thread end

function init(args)
  run, body = os.time(), ("x"):rep(tonumber(args[1]))
end

function request()
  counter = counter + 1
  return wrk.format("POST", "/orders", { ["Idempotency-Key"] = run .. "-" .. counter, Authorization = "Bearer load" }, body)
end

function response(status)
  if status == 201 then created = created + 1 elseif status == 503 then refused = refused + 1 else other = other + 1 end
end

function done()
  print(("created %d, refused %d, other %d"):format(threads[1]:get("created"), threads[1]:get("refused"), threads[1]:get("other")))
end
