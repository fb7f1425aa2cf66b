// Read as data and never run, so it may hold one object literal and nothing else.
export default {
  mode: 'host',
  instances: {
    orders: {
      language: 'zh-CN',
      schema: {type: 'object', properties: {orderId: {type: 'string'}}},
    },
  },
};
